import fc from "fast-check";
import { expect, it } from "vitest";
import { compose, type Composed } from "../../../src/compose/compose.ts";
import { Cluster, json, object, settled, ssh } from "./cluster.ts";

const RUNS = { seed: 20260101, numRuns: 30 };

const scope = fc.constantFrom("workloads", "data", "engine");
const node = fc.record({ scopes: fc.uniqueArray(scope, { minLength: 1 }), dedicated: fc.boolean() });
const workload = fc.record(
  {
    preset: fc.constantFrom("postgres", "redis", "rabbitmq", "nats"),
    scope: fc.oneof(scope, fc.constant("local")),
    replicas: fc.nat(1),
    restartPolicy: fc.constantFrom("Always", "OnFailure"),
    ports: fc.subarray([{ port: 80 }, { port: 53, protocol: "UDP" }]),
    envFrom: fc.subarray([{ configMapRef: { name: "m0" } }, { secretRef: { name: "outside" } }]),
    volumes: fc.subarray([{ name: "files", storage: { reclaimPolicy: "Delete" } }]),
    needs: fc.uniqueArray(fc.nat(4)),
  },
  { requiredKeys: ["needs"] },
);
const manifestType = fc.constantFrom(
  { apiVersion: "v1", kind: "ConfigMap" },
  { apiVersion: "example.com/v1", kind: "Widget" },
);

const specs = fc
  .record({
    nodes: fc.array(node, { maxLength: 3 }),
    workloads: fc.array(workload, { maxLength: 6 }),
    manifests: fc.array(manifestType, { maxLength: 3 }),
    providers: fc.subarray(["a", "b", "c"]),
    nodesFrom: fc.subarray([{ name: "pool" }, { name: "spare" }]),
    suspend: fc.boolean(),
  })
  .map(({ nodes, workloads, manifests, providers, ...rest }) => ({
    ...rest,
    ssh,
    suspendAfter: "8h",
    nodes: nodes.map((fields, index) => ({ name: `n${index}`, host: `h${index}`, ...fields })),
    workloads: workloads.map(({ needs, ...fields }, index) => ({
      name: `w${index}`,
      image: "app:1",
      dependsOn: needs.filter((other) => other < index).map((other) => `w${other}`),
      ...fields,
    })),
    manifests: manifests.map((type, index) => ({ ...type, metadata: { name: `m${index}` } })),
    providers: providers.map((name) => ({ package: `xpkg.example.com/acme/${name}:v1` })),
  }));

const outcome = ({ desired, status, conditions }: Composed) =>
  json({ desired: Object.fromEntries(desired), status, conditions });

it("gives the same output whatever the order of the lists", () => {
  const reordered = specs.chain((spec) => {
    const shuffled = (list: object[]) => fc.shuffledSubarray(list, { minLength: list.length });
    const lists = (["nodes", "workloads", "manifests", "providers", "nodesFrom"] as const).map((name) => [
      name,
      shuffled(spec[name]),
    ]);
    return fc.tuple(fc.constant(spec), fc.record(Object.fromEntries(lists)));
  });
  fc.assert(
    fc.property(reordered, ([spec, lists]) => {
      const [a, b] = [new Cluster(spec), new Cluster({ ...spec, ...(lists as object) })];
      expect(a.pass().refusals).toEqual([]);
      expect(outcome(b.pass())).toEqual(outcome(a.last));
      expect(outcome(b.settle())).toEqual(outcome(a.settle()));
    }),
    RUNS,
  );
});

it("drops nothing still asked for, whatever is observed or fails to be looked up", () => {
  const states = [
    undefined,
    {},
    ...["Ready", "Synced", "Healthy", "Failed"].flatMap((type) =>
      ["True", "False"].map((status) => ({ conditions: [{ type, status, message: "broken" }] })),
    ),
  ];
  const answers = [undefined, [], [], [], [object("v1", "Stranger", "x")]];
  fc.assert(
    fc.property(specs, fc.gen(), (spec, draw) => {
      const cluster = Object.assign(new Cluster(spec), { kinds: ["Widget"] });
      cluster.settle();
      for (const [key, observed] of cluster.composed) {
        observed.status = draw(fc.constantFrom, ...states);
        if (draw(fc.nat, 4) === 0) cluster.composed.delete(key);
      }
      const choices = draw(fc.boolean) ? answers : answers.slice(1);
      const { desired } = compose({
        ...cluster.input(),
        found: { get: () => draw(fc.constantFrom, ...choices) },
        servedKinds: { get: () => draw(fc.constantFrom, true, false) },
      });
      expect([...desired.keys()]).toEqual(expect.arrayContaining(cluster.keys()));
    }),
    RUNS,
  );
});

it("deletes nothing when any part of the spec is replaced by rubbish that it refuses", () => {
  const field = fc.constantFrom("ssh", "nodes", "workloads", "manifests", "providers", "suspendAfter", "nodesFrom");
  fc.assert(
    fc.property(specs, field, fc.jsonValue({ maxDepth: 2 }), (spec, name, rubbish) => {
      const cluster = settled(spec);
      const before = json([...cluster.composed]);
      cluster.spec = { ...spec, [name]: rubbish };
      fc.pre(cluster.pass().refusals.length > 0);
      expect([...cluster.composed]).toEqual(before);
    }),
    RUNS,
  );
});

it("deletes no manifest on an edit that ends in KindMissing, and nothing on one that ends in NameTaken", () => {
  fc.assert(
    fc.property(specs, fc.boolean(), (spec, taken) => {
      const cluster = Object.assign(new Cluster(spec), { kinds: ["Widget"] });
      cluster.settle();
      const before = cluster.keys().filter((key) => taken || /\/m\d$/.test(key));
      cluster.others.push(object("v1", "ConfigMap", "theirs"));
      const slip = { apiVersion: "v1", kind: taken ? "ConfigMap" : "ConfigMpa", metadata: { name: "theirs" } };
      cluster.spec = { manifests: [slip] };
      expect(cluster.settle().status.reason).toBe(taken ? "NameTaken" : "KindMissing");
      expect(cluster.keys()).toEqual(expect.arrayContaining(before));
    }),
    RUNS,
  );
});

it("is at a fixed point when its output is fed back, however much later", () => {
  fc.assert(
    fc.property(specs, fc.boolean(), (spec, healthy) => {
      const cluster = new Cluster(spec);
      cluster.pass();
      const first = json([...cluster.composed]);
      if (healthy) cluster.settle();
      const once = outcome(cluster.pass());
      cluster.now = new Date(cluster.now.getTime() + 3_600_000);
      expect(outcome(cluster.pass())).toEqual(once);
      expect(cluster.keys()).toEqual(expect.arrayContaining(first.map(([key]) => key)));
    }),
    RUNS,
  );
});
