/** The login that `docker login` stored for a registry. */
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import * as z from "zod";
import { Fault } from "../../api/fault.ts";
import { DOCKER_HUB } from "../../api/image-names.ts";
import { readJson } from "../../api/json.ts";
import type { RegistryLogin } from "../../oci/authorization.ts";

const DOCKER_HUB_KEY = "https://index.docker.io/v1/";

const configSchema = z.object({
  auths: z.record(z.string(), z.object({ auth: z.string().nullish(), identitytoken: z.string().nullish() })).nullish(),
  credHelpers: z.record(z.string(), z.string()).nullish(),
  credsStore: z.string().nullish(),
});

const helperSchema = z.object({ Username: z.string(), Secret: z.string() });

const hostOf = (key: string): string => key.replace(/^https?:\/\/|\/.*/g, "");

/** Undefined if there is none. */
export async function dockerLogin(registry: string): Promise<RegistryLogin | undefined> {
  const file = join(process.env.DOCKER_CONFIG || join(homedir(), ".docker"), "config.json");
  const text = new TextDecoder().decode(await readFile(file).catch(() => undefined));
  const config = readJson(configSchema, text.trim() || "{}");
  if (!config) {
    throw new Fault({
      reason: "PushFailed",
      problem: `Cannot read the login for ${registry}: ${file} is not the JSON that Docker writes`,
      remedy: "correct that file, or delete it and run `docker login` again",
    });
  }
  const { auths, credHelpers, credsStore } = config;
  const key = registry === DOCKER_HUB ? DOCKER_HUB_KEY : registry;

  const helper = credHelpers?.[key] ?? credsStore;
  if (helper) {
    const { stdout } = await execa(`docker-credential-${helper}`, ["get"], { input: key, reject: false });
    const found = readJson(helperSchema, stdout);
    if (!found) return undefined;
    return found.Username === "<token>"
      ? { token: found.Secret }
      : { username: found.Username, password: found.Secret };
  }
  const { auth, identitytoken } = Object.entries(auths ?? {}).find(([each]) => hostOf(each) === hostOf(key))?.[1] ?? {};
  if (identitytoken) return { token: identitytoken };
  const [, username, password] = /^(.*?):(.*)$/s.exec(Buffer.from(auth ?? "", "base64").toString()) ?? [];
  return username && password ? { username, password } : undefined;
}
