/** Where a project's built images are kept: in the built-in registry, or in one that the user names. */
import { Fault } from "../../../api/fault.ts";
import type { Key } from "../../../kube/client.ts";
import type { Connection } from "../../../kube/connect.ts";
import { SERVICES } from "../../../kube/resources.ts";
import type { Repository } from "../../../oci/repository.ts";
import { unlessForbidden } from "../../cluster/environments.ts";
import { asOnlyWriter, collectGarbage, withBuiltInRegistry } from "../../installation/built-in.ts";
import { builtInRegistryNames, REGISTRY_KEY } from "../../installation/registry.ts";
import { isAbsent, pushFault, repositoryAt, withRetries } from "../../installation/remote.ts";

export interface Store {
  /** The repository, as nodes name it. */
  readonly name: string;
  /**
   * Whether images get a tag. The built-in registry needs no login, and would list its tags to anybody. Without one,
   * only those who know an image's digest can read it.
   */
  readonly takesTags: boolean;
  use<T>(work: (repository: Repository) => Promise<T>): Promise<T>;
  alone<T>(work: () => Promise<T>): Promise<T>;
  /** Deletes manifests, and frees their layers. */
  remove(digests: readonly string[]): Promise<void>;
}

const rethrowAt =
  (registry: string) =>
  (cause: unknown): never => {
    throw pushFault("store images", registry, cause);
  };

function outside(registry: string, { namespace, name: environment }: Key): Store {
  const name = `${registry}/${namespace}/${environment}`;
  return {
    name,
    takesTags: true,
    use: (work) => work(repositoryAt(name)).catch(rethrowAt(registry)),
    alone: (work) => work(),
    // Others may use them, and the registry has its own rules for that.
    remove: () => Promise.resolve(),
  };
}

export async function findStore(kube: Connection, claim: Key, pushTo?: string): Promise<Store> {
  if (pushTo) return outside(pushTo, claim);
  const service = await unlessForbidden(kube.get(SERVICES, REGISTRY_KEY));
  if (!service) {
    const problem = "The cluster has no built-in registry that you may use, so built images have nowhere to go";
    const remedy = "pass --push-to with a registry that you can push to and the nodes can pull from";
    throw new Fault({ reason: "RegistryNeeded", problem, remedy });
  }
  const path = `projects/${claim.namespace}/${claim.name}`;
  const use: Store["use"] = (work) =>
    withBuiltInRegistry(kube, (at) => work(repositoryAt(`${at}/${path}`))).catch(rethrowAt("the built-in registry"));
  return {
    name: `${builtInRegistryNames(service).forNodes}/${path}`,
    takesTags: false,
    use,
    alone: (work) => asOnlyWriter(kube, work),
    async remove(digests) {
      await use(async (repository) => {
        for (const digest of digests) {
          await withRetries(() => repository.deleteManifest(digest)).catch((error: unknown) => {
            if (!isAbsent(error)) throw error;
          });
        }
      });
      await collectGarbage(kube);
    },
  };
}
