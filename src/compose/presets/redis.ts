import { expand, flagValue, missingFlags, valuesOf, wordsOf } from "./command-line.ts";
import { KEEP_SNAPSHOT } from "./keep-snapshot.generated.ts";
import { dataMount, hasLastingVolume, type Server } from "./server.ts";

/** What follows the last line of a configuration that starts with `name`. */
const directive = (lines: readonly string[], name: string): string | undefined =>
  lines
    .map((line) => `${line.trim().replace(/\s+/g, " ")} `)
    .findLast((line) => line.toLowerCase().startsWith(`${name} `))
    ?.slice(name.length)
    .replace(/["']/g, "")
    .trim();

export const redis: Server = {
  program: /^(redis|valkey)[\w-]*-server$/,
  lacks: ({ preset, spec }) => missingFlags(preset, spec),
  port: (workload) => flagValue(wordsOf(workload), "port"),
  prepare(workload, { spec }) {
    const folder = hasLastingVolume(workload) ? dataMount(workload)?.mountPath : undefined;
    // Only with a command line of the workload's own can the server have run without its log.
    const mayHaveSnapshot = folder !== undefined && (spec.args ?? spec.command) !== undefined;
    const logs = flagValue(wordsOf(workload), "appendonly") === "yes";
    return mayHaveSnapshot && logs ? ["sh", "-c", KEEP_SNAPSHOT, "keep-snapshot", folder] : undefined;
  },
  hasLogin(workload, read) {
    const values = valuesOf(workload.env);
    const words = wordsOf(workload).map((word) => expand(word, values) ?? word);
    const linesOf = (path: string | undefined): string[] => (path && read(path)?.split("\n")) || [];
    // Each flag is one more line of the configuration.
    const flags = ` ${words.join(" ")}`.split(" --").slice(1);
    const lines = [...linesOf(words.find((word) => word.endsWith(".conf"))), ...flags];
    const users = directive(lines, "aclfile");
    const rules = directive(users ? linesOf(users) : lines, "user default")?.split(" ");
    // An ACL file replaces the default user, and with it requirepass.
    if (!rules) return !users && Boolean(directive(lines, "requirepass"));
    return rules.includes("off") || !rules.includes("nopass");
  },
  toSetLogin: "add --requirepass $(PASSWORD) to args, with PASSWORD in env",
};
