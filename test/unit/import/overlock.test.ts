import { expect, it } from "vitest";
import { parseObjects } from "../../../src/cli/files/read.ts";
import { translateOverlock } from "../../../src/cli/import/overlock.ts";
import { json } from "../compose/cluster.ts";

const translate = (...texts: string[]) =>
  translateOverlock(texts.flatMap((text) => parseObjects(text, "overlock.yaml")));

it("translates nodes and packages, and reports the rest", () => {
  const { name, spec, notes } = translate(
    `name: lab
engine: k3s-docker
http_port: 8080
maxreconcilerate: 5
context: ""
providers: [example.com/old:v1]
functions: [example.com/function:v1]
nodes:
  - {name: Big_1, host: a.example, user: dev, port: 22, key: ~/.ssh/id, scopes: [engine], taints: ["tier:gpu", spare], cpu: 2}
  - {name: half, host: b.example, cpu: 50%, mount: ["/a:/b"]}
  - {name: local}`,
    "providers: [example.com/new:v1]\nfunctions: []",
  );
  expect([name, json(spec)]).toEqual([
    "lab",
    {
      nodes: [
        {
          ...{ name: "big-1", host: "a.example", ssh: { user: "dev" }, scopes: ["engine"], cpu: 2 },
          labels: { tier: "gpu", spare: "" },
          taints: [
            { key: "tier", value: "gpu", effect: "NoSchedule" },
            { key: "spare", effect: "NoSchedule" },
          ],
        },
        { name: "half", host: "b.example" },
      ],
      providers: [{ package: "example.com/new:v1" }],
      functions: [{ package: "example.com/function:v1" }],
    },
  ]);
  expect(notes).toEqual([
    expect.stringMatching(/^engine, http_port, maxreconcilerate: left out/),
    expect.stringMatching(/^Big_1, half: .*node add/),
    "half: mount is left out.",
    expect.stringMatching(/^half: cpu is left out/),
    expect.stringMatching(/^local: left out/),
  ]);
});

it("names the line of a mistake", () => {
  expect(() => translate("name: lab\nnodes:\n  - {name: a, port: ssh}")).toThrow(/overlock.yaml:3: nodes\[0\].port/);
});
