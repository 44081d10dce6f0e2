import fc from "fast-check";
import { expect, test } from "vitest";
import { JOINED_LABEL, UNPROVEN_TAINT } from "../../../src/api/labels.ts";
import type { Node } from "../../../src/kube/resources.ts";
import { isUnproven, nodePatch, type DesiredNode } from "../../../src/provider/node-join/cluster/node-patch.ts";

const theirs = { key: "theirs", effect: "NoExecute" };
const registered: Node = {
  metadata: { name: "nuc", resourceVersion: "7", labels: { theirs: "1" } },
  spec: { taints: [theirs, { key: UNPROVEN_TAINT, effect: "NoSchedule" }] },
};
const nothing: DesiredNode = { drain: false, unproven: false };

function patched(node: Node, wishes: DesiredNode): Node {
  const patch = nodePatch(node, wishes)?.patch as Node | undefined;
  if (!patch) return node;
  const labels = Object.entries({ ...node.metadata.labels, ...patch.metadata.labels });
  const kept = Object.fromEntries(labels.filter(([, value]) => value !== null));
  return { metadata: { ...node.metadata, ...patch.metadata, labels: kept }, spec: patch.spec };
}

test("the first taint is swapped for the node's own in one write, which fails if the Node has changed", () => {
  const taint = { key: "environment", value: "shop", effect: "NoSchedule" } as const;
  expect(nodePatch(registered, { ...nothing, labels: { scope: "true" }, taints: [taint] })?.patch).toMatchObject({
    metadata: { resourceVersion: "7", labels: { scope: "true" } },
    spec: { taints: [theirs, taint] },
  });
});

test("after any wishes one patch is enough, and exactly what we added is taken back", () => {
  const key = fc.constantFrom("a", "example.com/b", "constructor", UNPROVEN_TAINT);
  const value = fc.constantFrom("", "x", "y");
  const wishes = fc.record({
    labels: fc.dictionary(key, value),
    taints: fc.array(fc.record({ key, value, effect: fc.constantFrom("NoSchedule", "NoExecute") })),
    drain: fc.boolean(),
    unproven: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(wishes, { maxLength: 4 }), (history) => {
      let node = registered;
      for (const each of history) {
        node = patched(node, each);
        expect(nodePatch(node, each)).toBeUndefined();
        expect(isUnproven(node)).toBe(each.unproven);
      }
      const { metadata, spec } = patched(node, nothing);
      expect(Object.keys(metadata.labels!).sort()).toEqual([JOINED_LABEL, "theirs"]);
      expect(spec).toEqual({ taints: [theirs], unschedulable: null });
    }),
    { seed: 6 },
  );
});

test("an edit by hand is named, but a cordon by hand is left alone", () => {
  const wishes = { ...nothing, labels: { tier: "db" } };
  const node = patched(registered, wishes);
  const labels = { ...node.metadata.labels, tier: "web" };
  expect(nodePatch({ ...node, metadata: { ...node.metadata, labels } }, wishes)?.what).toContain("labels (tier)");
  expect(nodePatch({ ...node, spec: { ...node.spec, unschedulable: true } }, wishes)).toBeUndefined();
});

test.each(["{", "null", '{"labels":5}', '{"taints":{}}'])("the annotation %s is written anew", (text) => {
  const node = patched(registered, nothing);
  const annotations = { "nodejoin.crossplane.io/applied": text };
  expect(patched({ ...node, metadata: { ...node.metadata, annotations } }, nothing)).toEqual(node);
});
