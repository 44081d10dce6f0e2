import { Fault, messageOf } from "../../../api/fault.ts";
import { allowsPlainHttp, DOCKER_HUB, parseImageName } from "../../../api/image-names.ts";

const MANIFEST_TYPES = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.docker.distribution.manifest.v2+json",
].join();

export interface ImageReference {
  readonly origin: string;
  readonly repository: string;
  /** A tag or a digest. */
  readonly version: string;
}

export function parseReference(reference: string): ImageReference {
  const name = parseImageName(reference);
  if (!name) {
    throw new Fault({
      reason: "AgentImageUnavailable",
      problem: `The agent image "${reference}" is no image reference`,
      remedy: "set agentImage in the ProviderConfig to one like registry.example.com/agent:1.0, or install again",
    });
  }
  const registry = name.registry === DOCKER_HUB ? "registry-1.docker.io" : name.registry;
  return {
    origin: `${allowsPlainHttp(registry.replace(/:\d+$/, "")) ? "http" : "https"}://${registry}`,
    repository: name.repository,
    version: name.digest ?? name.tag,
  };
}

/** `fetch` says only "fetch failed", and keeps the reason in its cause. */
const request = (url: string | URL, options: RequestInit): Promise<Response> =>
  fetch(url, options).catch((error: Error) => {
    const cause = error.cause as NodeJS.ErrnoException | undefined;
    throw cause ? new Error(cause.code ?? messageOf(cause), { cause: error }) : error;
  });

async function anonymousToken(challenge: string, signal: AbortSignal): Promise<string> {
  const { realm = "", ...query } = Object.fromEntries(
    [...challenge.matchAll(/(\w+)="([^"]*)"/g)].map(([, key = "", value = ""]) => [key, value]),
  );
  const url = new URL(realm);
  for (const [key, value] of Object.entries(query)) url.searchParams.set(key, value);
  const response = await request(url, { signal });
  if (!response.ok) throw new Error(`the registry wants an account (it answers ${response.status})`);
  const answer = (await response.json()) as { token?: string; access_token?: string };
  return answer.token ?? answer.access_token ?? "";
}

/** Reads a manifest or a blob from a registry that needs no account. */
export async function registryGet(image: ImageReference, path: string, signal: AbortSignal): Promise<Response> {
  const url = `${image.origin}/v2/${image.repository}/${path}`;
  const headers = { accept: MANIFEST_TYPES };
  let response = await request(url, { headers, signal });
  const challenge = response.headers.get("www-authenticate");
  if (response.status === 401 && challenge && /^bearer /i.test(challenge)) {
    await response.body?.cancel();
    const authorization = `Bearer ${await anonymousToken(challenge, signal)}`;
    response = await request(url, { headers: { ...headers, authorization }, signal });
  }
  if (response.ok) return response;
  await response.body?.cancel();
  throw new Error(`the registry answers ${response.status}`);
}
