import { expect, it } from "vitest";
import { diff, formatChanges } from "../../../src/cli/offline/diff.ts";
import { settled, ssh } from "../compose/cluster.ts";

const shop = ({ host = "192.0.2.11", size = "10Gi", scope = "data", nodes = true }) => [
  ...settled({
    ssh,
    nodes: [
      { name: "other", host: "192.0.2.20", scopes: ["workloads"] },
      ...(nodes ? [{ name: "nuc", host, scopes: ["data"] }] : []),
    ],
    workloads: [
      { name: "db", preset: "postgres", scope, volumes: [{ name: "data", storage: { size } }] },
      { name: "web", image: "web:1", scope: "data" },
    ],
  }).composed.values(),
];

it.each([
  [{ size: "5Gi" }, "A volume cannot shrink: it stays at 10Gi"],
  [{ size: "20Gi" }, "It stays at 10Gi unless its StorageClass expands volumes"],
  [
    { host: "192.0.2.12" },
    "Data of db that is on this node moves with it, if the node answers. A copy stays on 192.0.2.11",
  ],
  [{ nodes: false }, "Data of db that is on this node moves to another node of its scope, or home"],
  [{ scope: "workloads" }, "It stops while its local volumes are copied"],
])("diff says what %j means for stored data", (change, warning) => {
  expect(formatChanges(diff(shop({}), shop(change)))).toContain(`    ! ${warning}`);
});

it("diff has no warning for the same size in other units", () => {
  expect(formatChanges(diff(shop({}), shop({ size: "10240Mi" })))).not.toContain("!");
});
