import { readFileSync } from "node:fs";
import { join } from "node:path";

/** The flags and the environment that its image gives Node.js for one of our programs. */
export function imageSettings(name: "function" | "provider" | "gateway") {
  const dockerfile = readFileSync(join(import.meta.dirname, "../../package", name, "Dockerfile"), "utf8");
  const entrypoint: string[] = JSON.parse(/^ENTRYPOINT (.*)/m.exec(dockerfile)![1]!);
  const variables = [...dockerfile.matchAll(/^ENV (.*)/gm)].flatMap(([, line]) => line!.split(" "));
  return {
    flags: entrypoint.filter((word) => /^--./.test(word)),
    env: Object.fromEntries(variables.map((entry) => entry.split("="))),
  };
}
