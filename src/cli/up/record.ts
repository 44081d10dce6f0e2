/** What `up` and `down` remember of an environment. It is in a ConfigMap, which outlives the Claim. */
import { isDeepStrictEqual } from "node:util";
import { Fault } from "../../api/fault.ts";
import { hasCode, type Key, type Kube } from "../../kube/client.ts";
import { CONFIG_MAPS, type ConfigMap } from "../../kube/resources.ts";
import type { Descriptor } from "../../oci/manifest.ts";
import type { WrittenNode, WrittenSpec } from "../cluster/environments.ts";
import type { Destination } from "../options.ts";

/** On the record, and on the Secrets that `up` applies. Its value is the Claim's name. */
export const PROJECT_LABEL = "devenv.crossplane.io/project";

const FORMAT = "1";

export interface ProjectRecord {
  /** The manifests in the registry, by Docker's id for the image. */
  readonly images: Readonly<Record<string, Descriptor>>;
  /** By node: what `--host` said, since an SSH alias may bring the user's key. */
  readonly destinations: Readonly<Record<string, Destination>>;
  /** The hosts that `down` handed back, and that no file lists. */
  readonly left: Pick<WrittenSpec, "ssh" | "nodes">;
  /** Those that a file lists. `down --volumes` needs them too. */
  readonly fromFile: WrittenNode[];
  /** Managed resources outlive the environment, and may log in with its Secrets. */
  readonly keepsResources?: boolean;
}

export const recordKey = ({ name, namespace }: Key): Key => ({ name: `${name}-devenv-record`, namespace });

function parse(found: ConfigMap | undefined): ProjectRecord {
  const { format, record = "{}" } = found?.data ?? { format: FORMAT };
  if (format === FORMAT)
    return { images: {}, destinations: {}, left: {}, fromFile: [], ...(JSON.parse(record) as object) };
  const problem = `The ConfigMap ${found?.metadata.name} was not written by this version of the command`;
  throw new Fault({ reason: "NewerFormat", problem, remedy: "upgrade the command" });
}

export const readRecord = async (kube: Kube, claim: Key): Promise<ProjectRecord> =>
  parse(await kube.get(CONFIG_MAPS, recordKey(claim)));

/** Writes only if that changes something. */
export async function updateRecord(
  kube: Kube,
  claim: Key,
  change: (record: ProjectRecord) => Partial<ProjectRecord>,
): Promise<void> {
  const found = await kube.get(CONFIG_MAPS, recordKey(claim));
  const before = parse(found);
  const record = JSON.stringify({ ...before, ...change(before) });
  if (isDeepStrictEqual(JSON.parse(record), before)) return;
  const { resourceVersion } = found?.metadata ?? {};
  const metadata = { ...recordKey(claim), labels: { [PROJECT_LABEL]: claim.name }, resourceVersion };
  const draft = { metadata, data: { format: FORMAT, record } };
  await (found ? kube.patch(CONFIG_MAPS, metadata, draft) : kube.create(CONFIG_MAPS, draft)).catch((error: unknown) => {
    if (!hasCode(error, 409)) throw error;
    return updateRecord(kube, claim, change);
  });
}
