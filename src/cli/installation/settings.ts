/** What the flags of `install` set, and the ones that later runs remember. */
import * as z from "zod";
import { INSTALL_CONFIG_MAP } from "../../api/kept.ts";
import type { ProviderSettings } from "../../api/provider-config.ts";
import type { Kube } from "../../kube/client.ts";
import { CONFIG_MAPS } from "../../kube/resources.ts";
import { manifest, type Manifest } from "../cluster/kinds.ts";
import { SYSTEM_NAMESPACE } from "../cluster/pods.ts";

const KEY = { name: INSTALL_CONFIG_MAP, namespace: SYSTEM_NAMESPACE };

const rememberedSchema = z
  .object({
    registry: z.string(),
    registryImage: z.string(),
    baseImage: z.string(),
    aptMirror: z.string(),
    containerdSource: z.string(),
    toolSource: z.string(),
    agentPlatform: z.array(z.string()),
    lineage: z.string(),
    policy: z.record(z.string(), z.unknown()),
  })
  .partial();

/** The flags that later runs keep. Otherwise an upgrade that left out --policy would silently loosen the policy. */
export type Remembered = z.infer<typeof rememberedSchema>;

/** Merges this run's flags over the remembered ones, and drops those that are not to be kept. Platforms add up. */
export function withFlags(earlier: Remembered, flags: Pick<Remembered, "agentPlatform"> & object): Remembered {
  const platforms = [...new Set([...(earlier.agentPlatform ?? []), ...(flags.agentPlatform ?? [])])];
  return rememberedSchema.parse({ ...earlier, ...flags, ...(platforms.length > 0 && { agentPlatform: platforms }) });
}

export async function recall(kube: Kube): Promise<Remembered> {
  const { flags = "{}", lineage } = (await kube.get(CONFIG_MAPS, KEY))?.data ?? {};
  return rememberedSchema.parse({ ...(JSON.parse(flags) as object), ...(lineage && { lineage }) });
}

export const rememberedObject = ({ lineage, ...flags }: Remembered): Manifest =>
  manifest(CONFIG_MAPS, KEY, { data: { flags: JSON.stringify(flags, undefined, 2), ...(lineage && { lineage }) } });

/** The flags that end up in the default ProviderConfig. */
export interface HostOptions {
  readonly pauseImage?: string;
  readonly nodeBinarySource?: string;
  readonly k3sSource?: string;
  readonly registryMirror?: ProviderSettings["registryMirrors"];
  readonly agentImageDelivery?: ProviderSettings["agentImageDelivery"];
  readonly httpProxy?: string;
  readonly withoutProxy?: string[];
}

export const withoutUndefined = <T extends object>(fields: T): Partial<T> =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Partial<T>;

/** The ProviderConfig's fields whose flags were given. Its defaults and users' own edits stay in force. */
export const providerSettingsOf = (options: HostOptions): Partial<ProviderSettings> =>
  withoutUndefined({
    pauseImage: options.pauseImage,
    nodeBinarySource: options.nodeBinarySource,
    k3sSource: options.k3sSource,
    registryMirrors: options.registryMirror,
    agentImageDelivery: options.agentImageDelivery,
    httpProxy: options.httpProxy,
    noProxy: options.withoutProxy,
  });
