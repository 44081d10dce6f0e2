// A real Provider package with three kinds: Widget, the namespaced Gadget, and ProviderConfig. Its pod is a stand-in that
// only sleeps, so tests write the status themselves, or run stand-in-cloud.ts.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { stringify } from "yaml";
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

/** Pushes to the lab's registry, and gives the package's reference. Each tag makes a revision of its own. */
export async function pushTestProvider(repository: string, tag: string): Promise<string> {
  const lab = await attach();
  const reference = `${registry}/${repository}:${tag}`;
  const group = widgetGroup(repository);
  const folder = await mkdtemp(join(tmpdir(), "test-provider-"));
  try {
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
    const inFolder = (...command: string[]) => lab.exec(command, { cwd: folder });
    const sleeper = "--entrypoint=sh,-c,trap exit TERM; sleep inf & wait";
    await inFolder("crane", "mutate", `${registry}/library/busybox:1.37`, sleeper, "--output=runtime.tar");
    const sources = ["--package-root=package", "--embed-runtime-image-tarball=runtime.tar"];
    await inFolder("crossplane", "xpkg", "build", ...sources, "--package-file=provider.xpkg");
    await inFolder("crossplane", "xpkg", "push", "--package-files=provider.xpkg", reference);
    return reference;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
