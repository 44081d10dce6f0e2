// Whatever `validate` accepts, the real API server accepts: the Claim, and every object that it renders to.
// CLAIMS_SEED and CLAIMS_COUNT try other Claims than the usual ones.
import { isDeepStrictEqual } from "node:util";
import { beforeAll, expect, test } from "vitest";
import type { KubeObject } from "../../src/kube/client.ts";
import { claimOf, mutants, valid, type List, type Mutant } from "../claims/mutate.ts";
import { eventually } from "../lab/index.ts";
import { get, lab, useNamespaceAndHosts } from "./support/cluster.ts";
import { devenv } from "./support/install.ts";

const NAMESPACE = "dry-run";
useNamespaceAndHosts(NAMESPACE, []);
// A bare Pod is admitted only once its ServiceAccount exists.
beforeAll(() =>
  eventually("the default ServiceAccount", async () =>
    Boolean(await get("serviceaccount", "default", "-n", NAMESPACE)),
  ),
);

const SEED = Number(process.env.CLAIMS_SEED ?? 20260101);
const COUNT = Number(process.env.CLAIMS_COUNT ?? 800);

const asList = (items: object[]) => JSON.stringify({ apiVersion: "v1", kind: "List", items });
const claimsOf = (all: Mutant[]) =>
  all.map(({ list, entry }, index) => claimOf(`c${index}`, NAMESPACE, { [list]: [entry] }));

async function accepted(claims: ReturnType<typeof claimsOf>) {
  const { stdout } = await lab.exec([...devenv, "validate", "-"], { input: asList(claims), reject: false });
  const names = new Set([...stdout.matchAll(/: (c\d+)\.\S+ is valid$/gm)].map(([, name]) => name));
  return claims.filter(({ metadata }) => names.has(metadata.name));
}

async function rendered(claims: object[]): Promise<KubeObject[]> {
  const { stdout } = await lab.exec([...devenv, "render", "-", "-o", "json"], { input: asList(claims) });
  return JSON.parse(stdout).items;
}

/** Applies as Crossplane does, on the server's side, which refuses unknown fields. kubectl's own validation is left out. */
async function dryRun(objects: object[]) {
  const apply = [
    "kubectl",
    "apply",
    "--server-side",
    "--dry-run=server",
    "--validate=false",
    "-n",
    NAMESPACE,
    "-o",
    "name",
    "-f",
    "-",
  ];
  const { stdout, stderr } = await lab.exec(apply, { input: asList(objects), reject: false });
  const errors = stderr.split("\n").filter((line) => line !== "" && !line.startsWith("Warning:"));
  return { passed: stdout.split("\n").filter(Boolean).length, errors };
}

test("the entries that the Claims are made from pass both", async () => {
  const claims = claimsOf(
    Object.entries(valid).flatMap(([list, all]) => all.map((entry) => ({ list: list as List, entry }))),
  );
  expect(await accepted(claims)).toEqual(claims);
  const objects = [...claims, ...(await rendered(claims))];
  expect(await dryRun(objects)).toEqual({ passed: objects.length, errors: [] });
});

test(`of ${COUNT} Claims with slips from seed ${SEED}, those that validate accepts pass a dry run`, async () => {
  const all = mutants(SEED, COUNT);
  const claims = claimsOf(all);
  const good = await accepted(claims);
  const objects = [...good, ...(await rendered(good))];
  expect(await dryRun(objects)).toEqual({ passed: objects.length, errors: [] });

  // The test means little unless many Claims pass, and the slips in the others are real mistakes.
  expect(good.length).toBeGreaterThan(COUNT / 5);
  const refused = all
    .filter(({ list }, index) => list === "manifests" && !good.includes(claims[index]!))
    .map(({ entry }) => entry as unknown as KubeObject)
    // kubectl stops at an object whose kind or metadata it cannot read, and sends none of the others.
    .filter(({ apiVersion, kind, metadata }) =>
      valid.manifests.some((base) =>
        isDeepStrictEqual([base.apiVersion, base.kind, base.metadata], [apiVersion, kind, metadata]),
      ),
    );
  const { passed, errors } = await dryRun(refused);
  console.log(
    `validate accepted ${good.length} Claims; the server refused ${refused.length - passed} of ${refused.length} manifests that it refused`,
  );
  expect(refused.length).toBeGreaterThan(COUNT / 5);
  expect(errors.filter((line) => /is invalid|failed to create typed patch/.test(line)).length).toBeGreaterThan(
    refused.length / 2,
  );
  expect(passed).toBeLessThan(refused.length / 10);
});
