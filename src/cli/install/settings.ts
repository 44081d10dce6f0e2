/** The policy and the flags that `install` remembers in the cluster. */
import * as z from "zod";
import { Fault } from "../../api/fault.ts";
import { type Policy, policySchema } from "../../api/policy.ts";
import { formatPath, validate } from "../../api/validate.ts";
import type { Kube } from "../../kube/client.ts";
import { CONFIG_MAPS } from "../../kube/resources.ts";
import { manifest, type Manifest } from "../cluster/kinds.ts";
import { SYSTEM_NAMESPACE } from "../cluster/pods.ts";
import { load } from "../files/load.ts";

/** Checked as `render` and `validate` check it. */
export async function readPolicy(file: string | undefined): Promise<object | undefined> {
  if (file === undefined) return undefined;
  return (await load([], { policy: file })).policy as object;
}

/** With every default filled in. One that an earlier run remembered has not been checked by this release yet. */
export function effectivePolicy(given: object = {}): Policy {
  const { value, errors } = validate(policySchema, given);
  if (!errors) return value;
  throw new Fault({
    reason: "InvalidPolicy",
    problem: `In the installed policy, ${errors.map(({ path, problem }) => `${formatPath(path)} ${problem}`).join(", ")}`,
    remedy: "pass a corrected one with --policy",
  });
}

const KEY = { name: "devenv-install", namespace: SYSTEM_NAMESPACE };

const rememberedSchema = z
  .object({
    registry: z.string(),
    registryImage: z.string(),
    baseImage: z.string(),
    aptMirror: z.string(),
    containerdSource: z.string(),
    agentPlatform: z.array(z.string()),
    policy: z.record(z.string(), z.unknown()),
  })
  .partial();

/** The choices that an upgrade must not lose to a forgotten flag: a dropped policy would be a silent loosening. */
export type Remembered = z.infer<typeof rememberedSchema>;

/** Flags given now win. Those that are not remembered are dropped. */
export const withFlags = (earlier: Remembered, flags: object): Remembered =>
  rememberedSchema.parse({ ...earlier, ...flags });

export async function recall(kube: Kube): Promise<Remembered> {
  return rememberedSchema.parse(JSON.parse((await kube.get(CONFIG_MAPS, KEY))?.data?.flags ?? "{}"));
}

export const rememberedObject = (remembered: Remembered): Manifest =>
  manifest(CONFIG_MAPS, KEY, { data: { flags: JSON.stringify(remembered, undefined, 2) } });
