import { expect, test, vi } from "vitest";
import type { Node } from "../../../src/kube/resources.ts";
import type { NodeRecord } from "../../../src/provider/node-join/records.ts";
import { Rollout } from "../../../src/provider/node-join/rollout.ts";

function standInRecords(...names: string[]) {
  const all = new Map(names.map((name) => [name, { name } as NodeRecord]));
  return {
    get: (name: string) => all.get(name),
    list: () => [...all.values()],
    save: async (record: NodeRecord) => void all.set(record.name, record),
  };
}

test("of two nodes that ask at once one gets the turn, and the other is told when it ends", async () => {
  const rollout = new Rollout(standInRecords("a", "b"));
  const retry = vi.fn();
  expect(await Promise.all([rollout.mayUpgrade("a", retry), rollout.mayUpgrade("b", retry)])).toEqual([true, false]);
  await rollout.finished("b");
  expect(retry).not.toHaveBeenCalled();
  await rollout.finished("a");
  expect(retry).toHaveBeenCalledOnce();
  expect(await rollout.mayUpgrade("b", retry)).toBe(true);
});

test("a turn outlasts the provider that gave it", async () => {
  const records = standInRecords("a", "b");
  await new Rollout(records).mayUpgrade("a", vi.fn());
  const restarted = new Rollout(records);
  expect(await restarted.mayUpgrade("b", vi.fn())).toBe(false);
  expect(await restarted.mayUpgrade("a", vi.fn())).toBe(true);
});

test("an upgraded node is not believed until its new kubelet has reported", async () => {
  const node = (lastHeartbeatTime: string) =>
    ({ status: { conditions: [{ type: "Ready", status: "True", lastHeartbeatTime }] } }) as Node;
  const [before, after] = [node("2026-01-01T00:00:00Z"), node("2026-01-01T00:00:09Z")];
  const rollout = new Rollout(standInRecords("a"));
  expect(rollout.awaitsKubelet("a", before)).toBe(false);
  await rollout.mayUpgrade("a", vi.fn(), before);
  expect([before, after].map((each) => rollout.awaitsKubelet("a", each))).toEqual([true, false]);
  await rollout.finished("a");
  expect(rollout.awaitsKubelet("a", before)).toBe(false);
});
