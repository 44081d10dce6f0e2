import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { Fault } from "../../api/fault.ts";
import { quote } from "../../host/script-call.ts";
import { load } from "../offline/load.ts";
import { readObjects } from "../offline/read-yaml.ts";
import { say } from "../progress.ts";
import { print, report } from "../output.ts";
import { ClaimFile, withEnvironment } from "./claim-file.ts";
import { describeRoute, loginIn, nodeEntry, nodeIn, noSuchNode, secretsOf } from "./entry.ts";
import type { AddOptions, EditOptions } from "./options.ts";
import { replaceFile } from "./replace-file.ts";
import { secretName } from "./secrets.ts";
import { readRoute } from "./ssh-config.ts";

const MAX_WARNINGS = 5;

async function readText(file: string): Promise<string> {
  if (file === "-" || (existsSync(file) && !(await stat(file)).isFile())) {
    const problem = `${file} is not a file that can be edited`;
    throw new Fault({ reason: "InvalidFile", problem, remedy: "give -f the file that holds the Claim" });
  }
  // This refuses what is too large or is not text. The text itself is then read with its BOM, which is to be kept.
  await readObjects(file);
  return readFile(file, "utf8");
}

interface Edit {
  readonly claim: ClaimFile;
  readonly text: string;
  /** What was done, for the result. */
  readonly what: string;
  readonly notes?: readonly string[];
}

/** Works the edit out again for as long as somebody else changes the file first. */
async function editFile(
  file: string,
  options: EditOptions,
  { mayCreate }: { mayCreate: boolean },
  edit: (text: string) => Edit | Promise<Edit>,
): Promise<void> {
  for (;;) {
    const before = mayCreate && file !== "-" && !existsSync(file) ? undefined : await readText(file);
    const edited = await edit(before ?? "");
    const writes = edited.text !== edited.claim.text && !options.dryRun;
    if (!writes || (await replaceFile(file, before, edited.text))) return announce(file, edited, options);
  }
}

async function announce(file: string, { claim, text, what, notes = [] }: Edit, options: EditOptions): Promise<void> {
  notes.forEach(say);
  report(`${file}: ${text === claim.text ? "unchanged" : what}${options.dryRun ? " (dry run)" : ""}`, options.output);
  // Only the Claim: the file's other documents may be Secrets.
  if (options.output) print(new ClaimFile(text, file, options).object, options.output);
  if (options.dryRun) return;
  // Other faults depend on the cluster's policy, which is not known here.
  const mistakes = (await load([file], {})).faults.filter(({ reason }) => reason === "InvalidSpec");
  for (const { message } of mistakes.slice(0, MAX_WARNINGS)) say(`Warning: ${message}`);
}

async function addNode(claim: ClaimFile, node: string, options: AddOptions): Promise<Edit> {
  const inherited = loginIn(claim.spec, node);
  const route = await readRoute(options.host, options, inherited);
  const inNamespace = claim.namespace ? `-n ${claim.namespace} ` : "";
  const taken = secretsOf(claim.spec);
  const notes: string[] = [];
  function secretFor(key: string): string {
    let attempt = 1;
    while (taken.includes(secretName(claim.name, attempt))) attempt++;
    const name = secretName(claim.name, attempt);
    taken.push(name);
    const command = `kubectl ${inNamespace}create secret generic ${name} --from-file=ssh-privatekey=${quote(key)}`;
    notes.push(`No key is written to the file. Create its Secret: ${command}`);
    return name;
  }
  const given = options.secret ?? (options.identity ? nodeIn(claim.spec, node)?.ssh : inherited)?.secretName;
  const host = given ?? (options.identity ? secretFor(options.identity) : secretName(claim.name, 1));
  if (given) notes.push(`The node logs in with the Secret ${given}.`);
  else if (!options.identity) {
    notes.push(
      `No key is written to the file, and the host is left alone. Once the Claim is applied, run this command again without -f: it makes the Secret ${host} with a key for this environment, and adds that key to the host.`,
    );
    taken.push(host);
  }
  const jump = inherited?.jump?.secretName ?? (route.jump && options.jumpIdentity && secretFor(options.jumpIdentity));

  const entry = nodeEntry(claim.spec, node, route, { host, jump }, options);
  return {
    claim,
    text: claim.with(entry),
    what: `node ${node} ${nodeIn(claim.spec, node) ? "changed in" : "added to"} ${claim.name}`,
    notes: [...describeRoute(route, entry, claim.spec, !given && !options.identity), ...notes],
  };
}

export async function addToFile(file: string, node: string, options: AddOptions): Promise<void> {
  if (options.askPassword || options.askSudoPassword) {
    const problem = "No password is written to a file";
    throw new Fault({ reason: "InvalidSpec", problem, remedy: "put it in a Secret, and name that with --secret" });
  }
  await editFile(file, options, { mayCreate: !!options.env }, (text) =>
    addNode(new ClaimFile(withEnvironment(text, file, options.env, options.namespace), file, options), node, options),
  );
}

export const removeFromFile = (file: string, node: string, options: EditOptions): Promise<void> =>
  editFile(file, options, { mayCreate: false }, (text) => {
    const claim = new ClaimFile(text, file, options);
    if (!nodeIn(claim.spec, node)) throw noSuchNode(node, claim.name, claim.spec);
    return { claim, text: claim.without(node), what: `node ${node} removed from ${claim.name}` };
  });
