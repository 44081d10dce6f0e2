import { expect, test } from "vitest";
import type { PathReport } from "../../../src/mesh/plan.ts";
import { judgePath } from "../../../src/provider/node-join/fleet/path-verdict.ts";
import { home, joined } from "../mesh/fixtures.ts";

const node = joined("nuc", 9);
const good = { publicKey: node.publicKey!, ranges: [`${node.address}/32`, node.podRange!], mtu: 1420 };

/** The home node `a` has a good path, and `b` the one given. */
function judge(path: PathReport | undefined, ready = { a: true, b: true }) {
  const reports = new Map([["a", { publicKey: "a", paths: { nuc: good } }]]);
  if (path) reports.set("b", { publicKey: "b", paths: { nuc: path as typeof good } });
  return judgePath(node, [home("a", 2, { ready: ready.a }), home("b", 3, { ready: ready.b })], reports);
}

test("a path is as good as its worst gateway's", () => {
  const verdict = { broken: [], crosses: true, proven: true, overSsh: true, mtu: 1280 };
  expect(judge({ ...good, mtu: 1280, overSsh: true })).toEqual(verdict);
});

test.each([
  ["has not reported", undefined],
  ["hears nothing", { ...good, mtu: undefined }],
  ["speaks of an earlier agent", { ...good, publicKey: "old" }],
])("it is broken at a gateway that %s", (_name, path) => {
  expect(judge(path)).toMatchObject({ broken: ["b"], crosses: false, proven: false });
});

test("it is not proven until every gateway routes the node's pods", () => {
  expect(judge({ ...good, ranges: [`${node.address}/32`] })).toMatchObject({ crosses: true, proven: false });
});

test("a home node that is down counts only when all are", () => {
  expect(judge(undefined, { a: true, b: false }).proven).toBe(true);
  expect(judge(good, { a: false, b: false }).proven).toBe(true);
  expect(judge(undefined, { a: false, b: false }).broken).toEqual(["b"]);
});

test("with no home node, or no node, nothing crosses", () => {
  expect(judgePath(node, [], new Map()).crosses).toBe(false);
  expect(judgePath(undefined, [home("a", 2)], new Map()).crosses).toBe(false);
});
