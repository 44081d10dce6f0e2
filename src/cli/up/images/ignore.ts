/** What Docker leaves out of a build context. */
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import dockerignore from "@balena/dockerignore";
import type { Recipe } from "./build.ts";

/** The first of these that exists has the rules. */
export const ignoreFilesOf = ({ context, dockerfile = join(context, "Dockerfile") }: Recipe): string[] => [
  `${dockerfile}.dockerignore`,
  join(context, ".dockerignore"),
];

export function rulesOf(recipe: Recipe): string {
  for (const file of ignoreFilesOf(recipe)) {
    try {
      return new TextDecoder().decode(readFileSync(file));
    } catch {
      continue;
    }
  }
  return "";
}

const linesOf = (rules: string): string[] => rules.split("\n").map((line) => line.trim());

/** Tests a path within the context. */
export function ignoredBy(rules: string): (path: string) => boolean {
  const ignore = dockerignore.default({ ignorecase: false }).add(linesOf(rules));
  return (path) => path !== "" && ignore.ignores(path);
}

/** Whether neither a path nor anything below it is worth watching. */
export function unwatchedBy(rules: string): (path: string) => boolean {
  const isIgnored = ignoredBy(rules);
  // An exception may bring back something from inside an ignored folder.
  const exceptions = linesOf(rules).flatMap((line) => (line.startsWith("!") ? line.replace(/^!\.?\/?/, "") : []));
  const mayHoldException = (path: string): boolean =>
    exceptions.some((each) => each.startsWith(`${path}/`) || /[*?[].*\//.test(each));
  return (path) => basename(path) === ".git" || (isIgnored(path) && !mayHoldException(path));
}
