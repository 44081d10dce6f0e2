import * as z from "zod";
import type { Kube } from "../../kube/client.ts";
import { CONFIG_MAPS } from "../../kube/resources.ts";
import { SYSTEM_NAMESPACE } from "./home-pod.ts";
import { type Manifest, manifest } from "./kinds.ts";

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
