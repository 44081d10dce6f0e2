/** One repository of a registry, through the OCI distribution API. */
import { allowsPlainHttp, DOCKER_HUB, type ImageName } from "../api/image-names.ts";
import { whyNoAnswer } from "../http/failure.ts";
import { authorizationFor, type RegistryLogin, type Send } from "./authorization.ts";
import { describe, type Descriptor, type ImageConfig, type Manifest, MEDIA_TYPES } from "./manifest.ts";

const ACCEPTED = [
  MEDIA_TYPES.index,
  MEDIA_TYPES.manifest,
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.docker.distribution.manifest.v2+json",
].join();
const KEPT_CHARACTERS = 200;

/** A registry answered, and said no. */
export class RegistryError extends Error {
  constructor(
    readonly status: number,
    said = "",
  ) {
    const meaning = status === 401 ? "wants an account (it answers 401)" : `answers ${status}`;
    super(`the registry ${meaning}${said && `: ${said}`}`);
  }
}

async function refusalIn(response: Response): Promise<RegistryError> {
  const body = (await response.json().catch(() => undefined)) as { errors?: { message?: string }[] } | undefined;
  return new RegistryError(response.status, body?.errors?.[0]?.message?.slice(0, KEPT_CHARACTERS));
}

export function originOf(registry: string): string {
  const host = registry === DOCKER_HUB ? "registry-1.docker.io" : registry;
  return `${allowsPlainHttp(host.replace(/:\d+$/, "")) ? "http" : "https"}://${host}`;
}

export interface Access {
  readonly send?: Send;
  /** Called only if the registry asks who we are. */
  readonly login?: () => Promise<RegistryLogin | undefined>;
}

type Call = Omit<RequestInit, "headers"> & { readonly headers?: Record<string, string> };

export class Repository {
  private readonly base: URL;
  private authorization?: string;

  constructor(
    readonly name: Pick<ImageName, "registry" | "repository">,
    private readonly access: Access = {},
  ) {
    this.base = new URL(`${originOf(name.registry)}/v2/${name.repository}/`);
  }

  /** `path` is `manifests/…` or `blobs/…`. */
  get(path: string, signal?: AbortSignal): Promise<Response> {
    return this.call(path, { headers: { accept: ACCEPTED }, signal });
  }

  async read<T>(path: string, signal?: AbortSignal): Promise<T> {
    return (await (await this.get(path, signal)).json()) as T;
  }

  /** The manifests under a tag or a digest, each with its platform. */
  async platforms(version: string, signal?: AbortSignal): Promise<readonly Descriptor[]> {
    const response = await this.get(`manifests/${version}`, signal);
    const text = await response.text();
    const top = JSON.parse(text) as Manifest & { manifests?: Descriptor[]; mediaType?: string };
    if (top.manifests) return top.manifests;
    const { os, architecture } = await this.read<ImageConfig>(`blobs/${top.config.digest}`, signal);
    return [{ ...describe(top.mediaType ?? MEDIA_TYPES.manifest, text), platform: { os, architecture } }];
  }

  /** Says whether it had to be sent. `from` is a repository of this registry that has it, which saves sending it. */
  async putBlob(digest: string, content: Blob, from?: string): Promise<boolean> {
    const isThere = await this.call(`blobs/${digest}`, { method: "HEAD" }).then(
      () => true,
      () => false,
    );
    if (isThere) return false;
    const mount = from ? `?${new URLSearchParams({ mount: digest, from }).toString()}` : "";
    const begun = await this.call(`blobs/uploads/${mount}`, { method: "POST" });
    await begun.body?.cancel();
    if (begun.status === 201) return false;
    const upload = new URL(begun.headers.get("location") ?? "", begun.url);
    upload.searchParams.set("digest", digest);
    await this.put(upload.href, "application/octet-stream", content);
    return true;
  }

  /** Without a tag, it is known only by its digest. */
  async putManifest(mediaType: string, fields: object, tag?: string): Promise<Descriptor> {
    const text = JSON.stringify({ schemaVersion: 2, mediaType, ...fields });
    const descriptor = describe(mediaType, text);
    await this.put(`manifests/${tag ?? descriptor.digest}`, mediaType, text);
    return descriptor;
  }

  async deleteManifest(digest: string): Promise<void> {
    await (await this.call(`manifests/${digest}`, { method: "DELETE" })).body?.cancel();
  }

  private async put(path: string, type: string, body: Blob | string): Promise<void> {
    await (await this.call(path, { method: "PUT", headers: { "content-type": type }, body })).body?.cancel();
  }

  private async call(path: string, call: Call): Promise<Response> {
    const send: Send = (url, request) =>
      (this.access.send ?? fetch)(url, { signal: call.signal, ...request }).catch((cause: unknown) => {
        throw new Error(whyNoAnswer(cause), { cause });
      });
    const url = new URL(path, this.base);
    // An upload may be sent to another server, which must not get the login.
    const isOwn = url.origin === this.base.origin;
    const attempt = (): Promise<Response> => {
      const { authorization } = this;
      return send(url, { ...call, headers: { ...call.headers, ...(isOwn && authorization && { authorization }) } });
    };
    let response = await attempt();
    const challenge = isOwn && response.status === 401 && response.headers.get("www-authenticate");
    const answer = challenge && (await authorizationFor(challenge, await this.access.login?.(), send));
    if (answer) {
      await response.body?.cancel();
      this.authorization = answer;
      response = await attempt();
    }
    if (response.ok) return response;
    throw await refusalIn(response);
  }
}
