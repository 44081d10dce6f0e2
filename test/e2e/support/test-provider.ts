// Provider packages. The test provider has three kinds: Widget, the namespaced Gadget, and ProviderConfig. Its pod is a
// stand-in that only sleeps, so tests write the status themselves, or run stand-in-cloud.ts.
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { stringify } from "yaml";
import { provideProviderKubernetes } from "../../lab/ecosystem.ts";
import { attach, registry } from "../../lab/index.ts";
import { writeFiles } from "../../lab/paths.ts";

/** Each repository has its own, because two Providers cannot share a kind. */
export const widgetGroup = (repository: string) => `${basename(repository)}.test.crossplane.io`;

const anything = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

/** With the default that real cluster-scoped resources have, which must not pass for the author's word. */
const specSchemas: Record<string, object> = {
  Widget: { ...anything, properties: { deletionPolicy: { type: "string", default: "Delete" } } },
};

const definitionOf = (group: string, kind: string, scope: string, category: string) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${kind.toLowerCase()}s.${group}` },
  spec: {
    group,
    scope,
    names: { kind, plural: `${kind.toLowerCase()}s`, categories: [category] },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: {
          openAPIV3Schema: { type: "object", properties: { spec: specSchemas[kind] ?? anything, status: anything } },
        },
      },
    ],
  },
});

/** Builds a package in a scratch folder, once `prepare` has put its files in `package` and its image in `runtime.tar`. */
async function pushPackage(
  reference: string,
  prepare: (folder: string, inFolder: (...command: string[]) => Promise<unknown>) => Promise<unknown>,
) {
  const lab = await attach();
  const folder = await mkdtemp(join(tmpdir(), "test-provider-"));
  const inFolder = (...command: string[]) => lab.exec(command, { cwd: folder });
  try {
    await prepare(folder, inFolder);
    const sources = ["--package-root=package", "--embed-runtime-image-tarball=runtime.tar"];
    await inFolder("crossplane", "xpkg", "build", ...sources, "--package-file=provider.xpkg");
    await inFolder("crossplane", "xpkg", "push", "--package-files=provider.xpkg", reference);
    return reference;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Pushes to the lab's registry, and gives the package's reference. Each tag makes a revision of its own. */
export const pushTestProvider = (repository: string, tag: string) =>
  pushPackage(`${registry}/${repository}:${tag}`, async (folder, inFolder) => {
    const group = widgetGroup(repository);
    await writeFiles(folder, {
      "package/crossplane.yaml": stringify({
        apiVersion: "meta.pkg.crossplane.io/v1",
        kind: "Provider",
        metadata: { name: basename(repository), annotations: { "meta.crossplane.io/description": tag } },
      }),
      "package/widgets.yaml": stringify(definitionOf(group, "Widget", "Cluster", "managed")),
      "package/gadgets.yaml": stringify(definitionOf(group, "Gadget", "Namespaced", "managed")),
      "package/configs.yaml": stringify(definitionOf(group, "ProviderConfig", "Cluster", "provider")),
    });
    const sleeper = "--entrypoint=sh,-c,trap exit TERM; sleep inf & wait";
    await inFolder("crane", "mutate", `${registry}/library/busybox:1.37`, sleeper, "--output=runtime.tar");
  });

const PROVIDER_KUBERNETES = "crossplane-contrib/provider-kubernetes";

/** The real provider. Each tag has the same program, and makes a revision of its own. */
export const pushProviderKubernetes = (tag: string) =>
  pushPackage(`${registry}/${PROVIDER_KUBERNETES}:${tag}`, async (folder, inFolder) => {
    const runtime = `${PROVIDER_KUBERNETES}-runtime:lab`;
    await cp(await provideProviderKubernetes(runtime), join(folder, "package"), { recursive: true });
    await inFolder("crane", "mutate", `${registry}/${runtime}`, `--label=tag=${tag}`, "--output=runtime.tar");
  });

export async function removeProviderKubernetes() {
  const name = PROVIDER_KUBERNETES.replace("/", "-");
  await (
    await attach()
  ).kubectl(["delete", `provider.pkg.crossplane.io/${name}`, "--ignore-not-found", "--cascade=foreground"]);
}
