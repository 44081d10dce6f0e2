import { expect, test } from "vitest";
import { THRESHOLDS } from "../../../src/agent/node-files.ts";
import type { NodeJoinParameters } from "../../../src/api/node-join.ts";
import { toNumber } from "../../../src/api/quantity.ts";
import { limitFault, limitsOf, reservedOf } from "../../../src/provider/node-join/limits.ts";
import { facts, GIB } from "../host/fixtures.ts";

const host = facts({ cpus: 8, memoryBytes: 16 * GIB });
const limits = (asked: Partial<NodeJoinParameters>) => limitsOf(asked as NodeJoinParameters, host);

test.each([
  ["4", 4],
  [0.5, 0.5],
  [".5", 0.5],
  ["100m", 0.1],
  ["1500m", 1.5],
  ["2e0", 2],
  ["100000u", 0.1],
  ["100000000n", 0.1],
])("cpu %j is %d", (cpu, cpus) => expect(limits({ cpu }).cpus).toBeCloseTo(cpus, 9));

test.each([
  ["8Gi", 8 * GIB],
  ["1.5Gi", 1.5 * GIB],
  ["384Mi", 0.375 * GIB],
  ["2G", 2e9],
  ["500000k", 5e8],
  ["1E9", 1e9],
  [GIB, GIB],
])("memory %j is %d", (memory, bytes) => expect(limits({ memory }).memoryBytes).toBe(bytes));

test("a limit that the host cannot reach is none", () => {
  expect(limits({ cpu: 8, memory: "1E" })).toEqual({});
});

test.each([{ cpu: 0 }, { cpu: "99m" }, { memory: 8 }, { memory: "512m" }, { memory: "383Mi" }])(
  "%j is too small",
  (asked) => expect(limitFault(asked)?.reason).toBe("LimitTooSmall"),
);

test("what lies beyond the limits is reserved", () => {
  expect(reservedOf({ cpu: "1500m" }, host)).toEqual({ cpu: "6500m" });
  expect(reservedOf({}, host)).toEqual({});
});

test("a node that is given 600 MiB offers 192 less", () => {
  // As the kubelet works out what is allocatable.
  const held = [reservedOf({ memory: "600Mi" }, host).memory!, THRESHOLDS.evictionHard["memory.available"]];
  expect(held.reduce((left, each) => left - toNumber(each), host.memoryBytes)).toBe(408 * 1024 ** 2);
});
