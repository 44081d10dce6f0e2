import { join } from "node:path";
import { testTools } from "../lab/index.ts";
import { run } from "../lab/process.ts";
import { condaPackages } from "../lab/setup/tools.ts";
import { EXAMPLE, objectsIn } from "./example.ts";

// Argo CD embeds Lua 5.1.
const lua = join(await condaPackages("lua", ["lua=5.1"]), "bin/lua");
const { stdout: configMap } = await run([(await testTools()).kustomize, "build", join(EXAMPLE, "argocd/health")]);
const settings: Record<string, string> = objectsIn(configMap)[0].data;

function toLua(value: unknown): string {
  if (value === null || value === undefined) return "nil";
  if (typeof value === "string") return `"${[...Buffer.from(value)].map((byte) => `\\${byte}`).join("")}"`;
  if (Array.isArray(value)) return `{${value.map(toLua).join()}}`;
  if (typeof value !== "object") return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([key, field]) => `[${toLua(key)}]=${toLua(field)}`)
    .join()}}`;
}

/** Runs the check that argocd-cm names for an object. As in Argo CD, it has no string or math library. */
export async function argoHealth<T extends { apiVersion?: string; kind?: string }>(object: T) {
  const key = `resource.customizations.health.${object.apiVersion?.split("/")[0]}_${object.kind}`;
  if (!settings[key]) throw new Error(`argocd-cm has no ${key}`);
  const input = `
    local check = assert(loadstring(${toLua(settings[key])}))
    getmetatable("").__index = nil
    setfenv(check, { obj = ${toLua(object)}, ipairs = ipairs, pairs = pairs, table = table })
    local health = check()
    io.write(health.status, "\\n", health.message or "")`;
  const [status, ...message] = (await run([lua, "-"], { input })).stdout.split("\n");
  return { status, message: message.join("\n") };
}
