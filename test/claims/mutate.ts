// Makes Claims from a seed: each has one entry of valid.yaml, with slips of the kinds that people make.
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { parse } from "yaml";
import { API_VERSION, CLAIM_KIND } from "../../src/api/environment.ts";

type Tree = Record<string, unknown>;
export type List = "nodes" | "workloads" | "manifests";

/** Through JSON, so that no two places share what an anchor named. */
const copy = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value));

export const valid: Record<List, Tree[]> = copy(parse(readFileSync(new URL("valid.yaml", import.meta.url), "utf8")));

/** A field or an item of a list. `kind` is the name of the map or list that holds it. */
interface Place {
  parent: Tree;
  key: string;
  kind: string;
}

const placesIn = (parent: unknown, kind: string): Place[] =>
  typeof parent !== "object" || parent === null
    ? []
    : Object.entries(parent).flatMap(([key, value]) => [
        { parent: parent as Tree, key, kind },
        ...placesIn(value, Array.isArray(parent) ? `${kind}[]` : key),
      ]);

const known = placesIn(valid, "");

const NUMBERS = [-1, 0, 0.5, 1, 2, 101, 511, 512, 644, 755, 65535, 65536, 2 ** 31];
// prettier-ignore
const TEXTS = [
  "", "a", "Upper", "a.b", "a..b", "a.-b", "a_b", "a b", "a=b", "a/b", "a/b/c", "-a", "1a", "8080", "é", "a".repeat(16), "a".repeat(53), "a".repeat(64),
  "/abs", "/a//b", "../up", "/a/../b", "..data", "0", "512m", "500M", "2Gi", "1e3", "1GB", "0%", "150%", "192.0.2.1", "192.0.2.0/33", "* * * *", "0 0 * * 7", "@daily",
  "Always", "Never", "Exists", "Recreate", "NodePort", "ClusterIP", "Localhost", "Unmasked", "Bidirectional", "Enabled", "MountOption", "CAP_SYS_ADMIN", "metadata.labels", "limits.cpu",
];

type Pick = <Value>(values: readonly Value[]) => Value;

const SLIPS: ((place: Place, pick: Pick) => void)[] = [
  function leaveOut({ parent, key }) {
    if (Array.isArray(parent)) parent.splice(Number(key), 1);
    else Reflect.deleteProperty(parent, key);
  },
  function repeatOrRename({ parent, key }, pick) {
    if (Array.isArray(parent)) return void parent.push(copy(parent[Number(key)]));
    parent[pick([`${key}s`, ...TEXTS])] = parent[key];
    Reflect.deleteProperty(parent, key);
  },
  function borrowField({ parent, kind }, pick) {
    const family = (name: string) =>
      name.replace(/^\w+Probe$/, "probe").replace(/^(initContainers|sidecars)/, "containers");
    const donors = known.filter((place) => family(place.kind) === family(kind) && !Array.isArray(place.parent));
    if (donors.length === 0 || Array.isArray(parent)) return;
    const donor = pick(donors);
    parent[donor.key] = copy(donor.parent[donor.key]);
  },
  function changeType({ parent, key }, pick) {
    parent[key] = pick([true, 8080, "8080", [], {}]);
  },
  // Most slips keep the type, since those get past the schema.
  ...Array.from({ length: 5 }, () => ({ parent, key }: Place, pick: Pick) => {
    const value = parent[key];
    if (typeof value === "object") parent[key] = Array.isArray(value) ? [] : {};
    else parent[key] = typeof value === "boolean" ? !value : pick<unknown>(typeof value === "number" ? NUMBERS : TEXTS);
  }),
];

/** Whether these are accepted depends on the cluster: the kinds that it serves, and its range of Service addresses. */
const dependsOnCluster = ({ key, kind }: Place): boolean =>
  (kind === "" && key === "apiVersion") || key === "clusterIP";

export const claimOf = (name: string, namespace: string, spec: object) => ({
  apiVersion: API_VERSION,
  kind: CLAIM_KIND,
  metadata: { name, namespace },
  spec: { ssh: { secretName: "lab-ssh" }, ...spec },
});

export interface Mutant {
  list: List;
  entry: Tree;
}

export function mutants(seed: number, count: number): Mutant[] {
  const entries = Object.entries(valid).flatMap(([list, all]) => all.map((entry) => ({ list: list as List, entry })));
  // A larger entry has more to get wrong, and is drawn more often.
  const weighted = entries.flatMap((each) => placesIn(each.entry, "").map(() => each));
  const draws = fc.noBias(fc.array(fc.nat(), { minLength: 12, maxLength: 12 }));
  return fc.sample(draws, { seed, numRuns: count }).map((numbers) => {
    const pick: Pick = (values) => values[numbers.pop()! % values.length]!;
    const mutant = copy(pick(weighted));
    for (let slips = pick([1, 1, 2]); slips > 0; slips--) {
      pick(SLIPS)(pick(placesIn(mutant.entry, "").filter((place) => !dependsOnCluster(place))), pick);
    }
    return mutant;
  });
}
