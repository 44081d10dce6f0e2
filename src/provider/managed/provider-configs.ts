import * as z from "zod";
import { Fault } from "../../api/fault.ts";
import { providerConfigSpecSchema, type ProviderSettings } from "../../api/provider-config.ts";
import type { Cache } from "../../kube/client.ts";
import { referenceTo } from "../../kube/resources.ts";
import { PROVIDER_CONFIGS, USAGES, type ProviderConfig, type ProviderConfigUsage } from "../resources.ts";
import { Scheduler } from "../scheduler.ts";
import type { Managed, ProviderContext } from "./controller.ts";

const IN_USE = "in-use.crossplane.io";

type User = Managed<unknown, unknown>;

export const configNameOf = (user: User): string => user.spec.providerConfigRef?.name ?? "default";

/** Gives each managed resource its settings, and keeps a ProviderConfig for as long as any needs it. */
export class ProviderConfigs {
  readonly #configs: Cache<ProviderConfig>;
  readonly #usages: Cache<ProviderConfigUsage>;
  readonly #users: Cache<User>[] = [];
  readonly #scheduler: Scheduler;

  constructor(
    private readonly context: ProviderContext,
    signal: AbortSignal,
  ) {
    this.#configs = context.kube.watch(PROVIDER_CONFIGS);
    this.#usages = context.kube.watch(USAGES);
    this.#scheduler = new Scheduler((name) => this.#account(name), {
      signal,
      onError: (err, name) => context.log.warn({ err, name }, "Cannot count the users of a ProviderConfig"),
    });
    this.#configs.onChange((config) => config && this.#scheduler.request(config.metadata.name));
  }

  /** Counts these resources as users, and calls `onChange` for each of them when its settings change. */
  serve(users: Cache<User>, onChange: (name: string) => void): void {
    this.#users.push(users);
    users.onChange((next, previous) => {
      const names = [next, previous].map((user) => user && configNameOf(user));
      if (names[0] !== names[1]) names.forEach((name) => name && this.#scheduler.request(name));
    });
    this.#configs.onChange((next, previous) => {
      if (next?.metadata.generation === previous?.metadata.generation) return;
      const name = (next ?? previous)?.metadata.name;
      for (const user of users.list()) if (configNameOf(user) === name) onChange(user.metadata.name);
    });
  }

  async synced(): Promise<void> {
    await Promise.all([this.#configs, this.#usages, ...this.#users].map(({ synced }) => synced));
  }

  settingsFor(user: User): ProviderSettings {
    const name = configNameOf(user);
    const config = this.#configs.get({ name });
    const parsed = providerConfigSpecSchema.safeParse(config?.spec ?? {});
    if (config && parsed.success) return parsed.data;
    // Deletion must work without a valid ProviderConfig, and the defaults are all that it needs.
    if (user.metadata.deletionTimestamp) return providerConfigSpecSchema.parse({});
    throw new Fault(
      parsed.success
        ? {
            reason: "ProviderConfigMissing",
            problem: `There is no ProviderConfig named ${name}`,
            remedy: "create it (an empty spec will do), or run `kubectl devenv install` again",
          }
        : {
            reason: "ProviderConfigInvalid",
            problem: `The ProviderConfig ${name} is not valid: ${z.prettifyError(parsed.error)}`,
            remedy: "correct that field",
          },
    );
  }

  async recordUsage(user: User): Promise<void> {
    const name = configNameOf(user);
    const reference = referenceTo(user);
    if (this.#usages.get({ name: reference.uid })?.providerConfigRef.name === name) return;
    const usage = {
      metadata: {
        name: reference.uid,
        labels: { "crossplane.io/provider-config": name },
        ownerReferences: [{ ...reference, controller: true, blockOwnerDeletion: true }],
      },
      providerConfigRef: { name },
      resourceRef: reference,
    };
    await this.context.kube.apply(USAGES, usage, { fieldManager: "provider-nodejoin" });
  }

  /** Updates the user count and finalizer. It counts resources, as foreground deletion removes their usages first. */
  async #account(name: string): Promise<"idle"> {
    const { kube } = this.context;
    await this.synced();
    const config = await kube.get(PROVIDER_CONFIGS, { name });
    if (!config) return "idle";
    const users = this.#users.flatMap((cache) => cache.list()).filter((user) => configNameOf(user) === name).length;
    const { finalizers = [], deletionTimestamp, resourceVersion } = config.metadata;
    const held = finalizers.includes(IN_USE);

    let latest = resourceVersion;
    if (users !== (config.status?.users ?? 0)) {
      const patch = { metadata: { resourceVersion }, status: { users } };
      latest = (await kube.patch(PROVIDER_CONFIGS, { name }, patch, { subresource: "status" })).metadata
        .resourceVersion;
    }
    if (held ? users === 0 : users > 0 && !deletionTimestamp) {
      const next = held ? finalizers.filter((finalizer) => finalizer !== IN_USE) : [...finalizers, IN_USE];
      await kube.patch(PROVIDER_CONFIGS, { name }, { metadata: { resourceVersion: latest, finalizers: next } });
    }
    return "idle";
  }
}
