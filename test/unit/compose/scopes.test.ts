import { describe, expect, it } from "vitest";
import { API_VERSION } from "../../../src/api/environment.ts";
import { summarize } from "../../../src/cli/status/summary.ts";
import { tree } from "../../../src/cli/status/tree.ts";
import { isTypoOf } from "../../../src/compose/checks/scopes.ts";
import { Cluster, json, object, settled, ssh } from "./cluster.ts";

const nodes = (...scopes: string[]) => [{ name: "box", host: "192.0.2.10", scopes }];
const workloads = (scope?: string) => [{ name: "api", image: "api:1", scope }];
const pairs = (text: string) => text.split(" ").map((pair) => pair.split("/") as [string, string]);

describe("a scope", () => {
  it.each(
    pairs(
      "date/data dta/data daat/data datas/data gup/gpu dbs/db workload/workloads wrkload/workloads back-end/backend gpu-pol/gpu-pool",
    ),
  )("%s is a typo of %s", (scope, declared) =>
    expect([isTypoOf(scope, declared), isTypoOf(declared, scope)]).toEqual([true, true]),
  );

  it.each(
    pairs(
      "cpu/gpu db/ci a/b api/app web/dev data2/data1 data2/data zone-a/zone-b eu-east-1/eu-west-1 amd64/arm64 internal/external workers/workloads data/beta",
    ),
  )("%s is not a typo of %s", (scope, declared) =>
    expect([isTypoOf(scope, declared), isTypoOf(declared, scope)]).toEqual([false, false]),
  );

  it.each([
    ["date", "data"],
    [undefined, "workload"],
  ])("%s is refused beside a node of %s, and nothing starts", (scope, declared) => {
    const cluster = settled({ ssh, nodes: nodes(declared), workloads: workloads(scope) });
    const message = expect.stringContaining(`To fix: set it to ${declared}`);
    expect(cluster.workload("api")).toMatchObject({ state: "Refused", reason: "InvalidSpec", message });
    expect(cluster.keys()).toEqual([]);
  });

  it("is no typo if a node declares it too, or if it is local", () => {
    expect(settled({ ssh, nodes: nodes("data", "date"), workloads: workloads("date") }).last.refusals).toEqual([]);
    expect(settled({ ssh, nodes: nodes("locale"), workloads: workloads("local") }).last.refusals).toEqual([]);
  });

  it.each([
    [["data"], [], "InvalidSpec"],
    [["date"], ["data"], undefined],
    [undefined, ["data"], undefined],
  ])("of a borrower is judged by the lender's %j and its own %j", (lent, own, reason) => {
    const cluster = new Cluster({
      ssh,
      nodes: nodes(...own),
      nodesFrom: [{ name: "pool" }],
      workloads: workloads("date"),
    });
    const spec = { shareWith: {}, nodes: nodes(...(lent ?? [])) };
    if (lent) cluster.others.push(object(API_VERSION, "DevEnvironment", "pool", { spec }));
    expect(cluster.settle().refusals[0]?.reason).toBe(reason);
  });
});

describe("a scope that runs at home", () => {
  const messageOf = (spec: object) =>
    settled({ ssh, ...spec }).last.status.scopes?.find(({ location }) => location === "Home")?.message;

  it.each(["cache", undefined])("says so if there are nodes, as %s does", (scope) => {
    const { status, ready } = settled({ ssh, nodes: nodes("data"), workloads: workloads(scope) }).last;
    expect(ready).toBe(true);
    const claim = { apiVersion: API_VERSION, kind: "DevEnvironment", metadata: { name: "shop" }, status: json(status) };
    const name = scope ?? "workloads";
    expect(tree(summarize(claim, [], [], 0), 0)).toMatch(
      new RegExp(
        `${name} +At home +api\\n.*No node declares the scope ${name}, so its workloads run at home.\\n.*To fix: `,
      ),
    );
  });

  it("says nothing if it is local, or if there are no nodes", () => {
    expect(messageOf({ nodes: nodes("data"), workloads: workloads("local") })).toBeUndefined();
    expect(messageOf({ workloads: workloads("data") })).toBeUndefined();
  });
});
