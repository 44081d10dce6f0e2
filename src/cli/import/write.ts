/** Prints a Claim, or writes it and its Secrets. No file is replaced unasked, and none is left half written. */
import { randomBytes } from "node:crypto";
import { lstatSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { API_VERSION, CLAIM_KIND, COMPOSITE_KIND } from "../../api/environment.ts";
import { Fault, messageOf } from "../../api/fault.ts";
import type { ValueFrom } from "../../api/values-from.ts";
import { admit } from "../../compose/admit.ts";
import { describeRefusal } from "../../compose/checks/refusal.ts";
import { SECRET } from "../../compose/objects.ts";
import { type Reading, valueIn } from "../../compose/values.ts";
import { maskingValues, withValues } from "../../compose/workloads/values.ts";
import type { Key } from "../../kube/client.ts";
import type { Secret } from "../../kube/resources.ts";
import { report, say, toYaml } from "../output.ts";
import { withPrompter } from "../prompt.ts";
import type { Draft, Spec } from "./draft.ts";

/** The depth of an entry of `env` or `ports`, which is written on one line. */
const FLOW_LEVEL = 5;

interface Output {
  readonly path: string;
  readonly text: string;
  readonly mode: number;
}

async function mayReplace(paths: readonly string[], yes: boolean): Promise<void> {
  const existing = paths.filter((path) => lstatSync(path, { throwIfNoEntry: false }));
  const names = existing.join(" and ");
  const odd = existing.find((path) => !lstatSync(path).isFile());
  if (odd) throw new Fault({ reason: "OutputFailed", problem: `${odd} is not a plain file`, remedy: "name another" });
  if (existing.length === 0 || yes) return;
  if (process.stdin.isTTY && (await withPrompter((prompter) => prompter.confirm(`Replace ${names}?`)))) return;
  const problem = `Nothing was written, because that would replace ${names}`;
  throw new Fault({ reason: "FileExists", problem, remedy: "name another file, or pass --yes" });
}

async function writeAll(outputs: readonly Output[], yes: boolean): Promise<void> {
  await mayReplace(
    outputs.map(({ path }) => path),
    yes,
  );
  const suffix = `.${randomBytes(4).toString("hex")}.tmp`;
  try {
    for (const { path, text, mode } of outputs) await writeFile(path + suffix, text, { mode, flag: "wx" });
    for (const { path } of outputs) await rename(path + suffix, path);
  } catch (cause) {
    await Promise.allSettled(outputs.map(({ path }) => rm(path + suffix)));
    const problem = `Cannot write the files (${messageOf(cause).replaceAll(suffix, "")})`;
    const remedy = "check their folder, its permissions and the free space";
    throw new Fault({ reason: "OutputFailed", problem, remedy, cause });
  }
}

/** The spec as the function will see it, as far as these Secrets have the values of its workloads. */
export function filledFrom(secrets: readonly Secret[], spec: Spec): Spec {
  const byName = new Map(secrets.map((secret) => [secret.metadata.name, secret]));
  const read = (entry: ValueFrom): Reading => valueIn(byName.get(entry.secretKeyRef.name), entry);
  return { ...spec, workloads: spec.workloads && withValues(spec.workloads, read).workloads };
}

/** What the function would refuse, such as a package with no registry. */
export function mistakesIn(name: string, given: Spec, secrets: readonly Secret[]): Fault[] {
  const spec = filledFrom(secrets, given);
  const mask = maskingValues(spec.workloads ?? []);
  const written = { ...(JSON.parse(JSON.stringify(spec)) as object), claimRef: { name, namespace: "default" } };
  const { refusals } = admit(
    { apiVersion: API_VERSION, kind: COMPOSITE_KIND, metadata: { name }, spec: written },
    undefined,
  );
  return refusals.map((refusal) => new Fault({ ...refusal, problem: mask(describeRefusal(refusal)) }));
}

export const secretsOf = (secrets: Draft["secrets"]): Secret[] =>
  [...secrets].map(([name, values]) => {
    const data = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, value.toString("base64")]));
    return { ...SECRET, metadata: { name }, data };
  });

export const secretsFileOf = (claimFile: string): string => claimFile.replace(/(\.ya?ml)?$/, ".secrets.yaml");

export async function writeClaim(
  { metadata, spec, secrets }: { metadata: Key; spec: Spec; secrets: readonly Secret[] },
  { output, yes = false }: { readonly output?: string; readonly yes?: boolean },
): Promise<void> {
  const claim = toYaml({ apiVersion: API_VERSION, kind: CLAIM_KIND, metadata, spec }, FLOW_LEVEL);
  if (output === undefined) {
    process.stdout.write(claim);
    const names = secrets.map((secret) => secret.metadata.name).join(", ");
    if (names) say(`The Claim needs the Secrets ${names}. Pass -o to get them.`);
    return;
  }
  const path = secretsFileOf(output);
  const text = `# These are the project's secrets. Keep this file out of Git.\n${secrets.map((each) => toYaml(each)).join("---\n")}`;
  const beside = secrets.length > 0 ? [{ path, text, mode: 0o600 }] : [];
  await writeAll([...beside, { path: output, text: claim, mode: 0o666 }], yes);
  report(`Wrote the Claim ${metadata.name} to ${output}.`);
  if (secrets.length > 0) report(`Wrote its Secrets to ${path}. Add that file to .gitignore and .dockerignore.`);
}
