import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { pack } from "tar-stream";
import { Fault, messageOf } from "../../../api/fault.ts";
import type { ProviderSettings } from "../../../api/provider-config.ts";
import { AGENT_REPOSITORY } from "../../../host/container.ts";
import { parseReference, registryGet, type ImageReference } from "./registry.ts";

const LOOKUP_MS = 15_000;

interface Descriptor {
  readonly digest: string;
  readonly size: number;
  readonly platform?: { readonly architecture: string };
}

interface Manifest {
  readonly manifests?: readonly Descriptor[];
  readonly config: Descriptor;
  readonly layers: readonly Descriptor[];
}

interface AgentImage {
  /** Its name on hosts, which changes only with its content. */
  readonly name: string;
  readonly reference: string;
  /** Absent if hosts pull the image themselves. */
  readonly manifest?: Manifest;
}

const fileOf = ({ digest }: Descriptor): string => `blobs/${digest.replace(":", "/")}`;

function unavailable(reference: string, cause: unknown): Fault {
  if (cause instanceof Fault) return cause;
  return new Fault({
    reason: "AgentImageUnavailable",
    problem: `The provider cannot read the agent image ${reference}: ${messageOf(cause)}`,
    remedy: "run `kubectl devenv install` again, or correct agentImage in the ProviderConfig",
    cause,
  });
}

/** Layers pass through as the registry stores them, compressed, and are never held in memory. */
function archive(reference: string, manifest: Manifest, name: string, signal: AbortSignal): Readable {
  const tar = pack();
  const fill = async (): Promise<void> => {
    const contents = { Config: fileOf(manifest.config), RepoTags: [name], Layers: manifest.layers.map(fileOf) };
    for (const blob of new Map([manifest.config, ...manifest.layers].map((each) => [each.digest, each])).values()) {
      const { body } = await registryGet(parseReference(reference), `blobs/${blob.digest}`, signal);
      await pipeline(body ?? [], tar.entry({ name: fileOf(blob), size: blob.size }));
    }
    tar.entry({ name: "manifest.json" }, JSON.stringify([contents]));
    tar.finalize();
  };
  fill().catch((error: unknown) => tar.destroy(unavailable(reference, error)));
  return Readable.from(tar, { objectMode: false });
}

async function manifestFor(image: ImageReference, architecture: string): Promise<Manifest | undefined> {
  const read = async <T>(path: string): Promise<T> =>
    (await (await registryGet(image, path, AbortSignal.timeout(LOOKUP_MS))).json()) as T;
  const top = await read<Manifest>(`manifests/${image.version}`);
  if (top.manifests) {
    const match = top.manifests.find(({ platform }) => platform?.architecture === architecture);
    return match && read<Manifest>(`manifests/${match.digest}`);
  }
  const config = await read<{ architecture: string }>(`blobs/${top.config.digest}`);
  return config.architecture === architecture ? top : undefined;
}

/** Finds the agent image for a host's architecture. Each is looked up once, so a poll never needs the registry. */
export class AgentImages {
  private readonly known = new Map<string, Promise<AgentImage>>();

  constructor(private readonly installed: string | undefined) {}

  async find(settings: ProviderSettings, architecture: string): Promise<AgentImage> {
    const reference = settings.agentImage ?? this.installed ?? "";
    if (settings.agentImageDelivery === "Pull") {
      const tag = createHash("sha256").update(reference).digest("hex").slice(0, 16);
      return { name: `${AGENT_REPOSITORY}:${tag}`, reference };
    }
    const key = `${reference} ${architecture}`;
    const image =
      this.known.get(key) ??
      this.lookUp(reference, architecture).catch((error: unknown) => {
        this.known.delete(key);
        throw error;
      });
    this.known.set(key, image);
    return image;
  }

  /** An archive for `docker load`, or a reference to pull. */
  async open(settings: ProviderSettings, architecture: string, signal: AbortSignal): Promise<Readable | string> {
    const { name, reference, manifest } = await this.find(settings, architecture);
    return manifest ? archive(reference, manifest, name, signal) : reference;
  }

  private async lookUp(reference: string, architecture: string): Promise<AgentImage> {
    const manifest = await manifestFor(parseReference(reference), architecture).catch((error: unknown) => {
      throw unavailable(reference, error);
    });
    if (!manifest) {
      throw new Fault({
        reason: "AgentImageUnavailable",
        problem: `The agent image ${reference} is not built for the host's architecture, ${architecture}`,
        remedy: `run \`kubectl devenv install\` again with \`--agent-platform linux/${architecture}\``,
      });
    }
    const name = `${AGENT_REPOSITORY}:${manifest.config.digest.slice("sha256:".length).slice(0, 16)}`;
    return { name, reference, manifest };
  }
}
