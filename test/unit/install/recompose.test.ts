import { expect, it } from "vitest";
import { COMPOSITES } from "../../../src/cli/cluster/environments.ts";
import { recompose } from "../../../src/cli/installation/apply.ts";
import { MemoryKube } from "../support/memory-kube.ts";

it("asks Crossplane for a pass over every environment, and leaves their other annotations", async () => {
  const kube = new MemoryKube();
  for (const name of ["a", "b"]) kube.put(COMPOSITES, { metadata: { name, annotations: { theirs: "1" } } });
  await recompose(kube, new Date(0));
  const annotations = { theirs: "1", "crossplane.io/reconcile-requested-at": "1970-01-01T00:00:00.000Z" };
  expect(await kube.list(COMPOSITES)).toMatchObject([{ metadata: { annotations } }, { metadata: { annotations } }]);
});
