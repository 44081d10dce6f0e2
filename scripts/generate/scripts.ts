import { readFileSync } from "node:fs";
import { join } from "node:path";

/**
 * A shell script as a module, for code that reads no files. Comments and indents are left out, so that rewording one
 * restarts no pod.
 */
export function scriptModule(path: string, constant: string): string {
  const lines = readFileSync(join(import.meta.dirname, "../..", path), "utf8").split("\n");
  const code = lines.map((line) => line.trim()).filter((line) => line !== "" && !line.startsWith("#"));
  const value = JSON.stringify(code.join("\n"));
  return `// Generated from ${path} by \`npm run generate\`.\n// prettier-ignore\nexport const ${constant} = ${value};\n`;
}
