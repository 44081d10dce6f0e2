import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { pack } from "tar-stream";
import { Fault, messageOf } from "../../api/fault.ts";
import { parseImageName, type ImageName } from "../../api/image-names.ts";
import type { ProviderSettings } from "../../api/provider-config.ts";
import { AGENT_REPOSITORY } from "../../host/container.ts";
import type { Descriptor, Manifest } from "../../oci/manifest.ts";
import { Repository } from "../../oci/repository.ts";

const LOOKUP_MS = 30_000;

interface AgentImage {
  /** Its name on hosts, which changes only with its content. */
  readonly name: string;
  readonly reference: string;
  /** Absent if hosts pull the image themselves. */
  readonly manifest?: Manifest;
}

const fileOf = ({ digest }: Descriptor): string => `blobs/${digest.replace(":", "/")}`;

function nameOf(reference: string): ImageName {
  const name = parseImageName(reference);
  if (name) return name;
  throw new Fault({
    reason: "AgentImageUnavailable",
    problem: `The agent image "${reference}" is no image reference`,
    remedy: "set agentImage in the ProviderConfig to one like registry.example.com/agent:1.0, or install again",
  });
}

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
    const source = new Repository(nameOf(reference));
    const contents = { Config: fileOf(manifest.config), RepoTags: [name], Layers: manifest.layers.map(fileOf) };
    for (const blob of new Map([manifest.config, ...manifest.layers].map((each) => [each.digest, each])).values()) {
      const { body } = await source.get(`blobs/${blob.digest}`, signal);
      await pipeline(body ?? [], tar.entry({ name: fileOf(blob), size: blob.size }));
    }
    tar.entry({ name: "manifest.json" }, JSON.stringify([contents]));
    tar.finalize();
  };
  fill().catch((error: unknown) => tar.destroy(unavailable(reference, error)));
  return Readable.from(tar, { objectMode: false });
}

async function manifestFor(image: ImageName, architecture: string): Promise<Manifest | undefined> {
  const [source, signal] = [new Repository(image), AbortSignal.timeout(LOOKUP_MS)];
  const all = await source.platforms(image.digest ?? image.tag, signal);
  const match = all.find(({ platform }) => platform?.architecture === architecture);
  return match && source.read<Manifest>(`manifests/${match.digest}`, signal);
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
    const manifest = await manifestFor(nameOf(reference), architecture).catch((error: unknown) => {
      throw unavailable(reference, error);
    });
    if (!manifest) {
      throw new Fault({
        reason: "AgentImageUnavailable",
        problem: `The agent image ${reference} is not built for the host's architecture, ${architecture}`,
        remedy: `run \`kubectl devenv install --agent-platform linux/${architecture}\`, which adds it`,
      });
    }
    const name = `${AGENT_REPOSITORY}:${manifest.config.digest.slice("sha256:".length).slice(0, 16)}`;
    return { name, reference, manifest };
  }
}
