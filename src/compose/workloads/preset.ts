import { portSchema } from "../../api/node-settings.ts";
import { defaultPresets, type Policy } from "../../api/policy.ts";
import type { Preset, ServerName } from "../../api/presets.ts";
import { secretOfField } from "../../api/values-from.ts";
import type { WorkloadPort, WorkloadSpec } from "../../api/workload.ts";
import { expand, isSet, referencesIn, startsServer, valuesOf, type Env } from "../presets/command-line.ts";
import { nats } from "../presets/nats.ts";
import { postgres } from "../presets/postgres.ts";
import { rabbitmq } from "../presets/rabbitmq.ts";
import { redis } from "../presets/redis.ts";
import { targetOf, withLogin, type Origin, type Server } from "../presets/server.ts";

/** A workload with its preset merged in. */
export interface Workload extends WorkloadSpec {
  /** The template of its generated login. */
  readonly credentials?: Record<string, string>;
  readonly origin?: Origin;
}

const SERVERS = new Map(Object.entries({ postgres, redis, rabbitmq, nats } satisfies Record<ServerName, Server>));

export const presetsOf = (policy: Policy): Map<string, Preset> =>
  new Map(Object.entries({ ...defaultPresets, ...policy.presets }));

export const isJob = ({ restartPolicy }: Workload): boolean =>
  restartPolicy === "Never" || restartPolicy === "OnFailure";

/** An entry replaces the preset's entry of the same key, in place. An empty list clears the preset's. */
function mergeBy<Item>(base: Item[] | undefined, own: Item[] | undefined, key: keyof Item): Item[] | undefined {
  if (!base || !own?.length) return own ?? base;
  return [...new Map([...base, ...own].map((item) => [item[key], item])).values()];
}

/** The preset's variables, except those that conflict with the workload's own. */
function compatibleEnv(base: Env | undefined, own: Env = []): Env | undefined {
  // Images refuse a variable that is given both as a value and as a file.
  const givenAsFile = (name: string): boolean => isSet(own, `${name}_FILE`);
  // A variable can refer only to earlier ones, so one that refers to the workload's own must not take a preset's place.
  const refersToOwn = (name: string): boolean =>
    referencesIn(own.find((each) => each.name === name)?.value ?? "").some((other) => isSet(own, other));
  return base?.filter(({ name }) => !givenAsFile(name) && !refersToOwn(name));
}

/** The workload's ports. A single one targets the preset's server, unless the workload has its own command line. */
function portsOf({ ports, command, args }: WorkloadSpec, preset: Preset): WorkloadPort[] | undefined {
  const [served] = preset.ports ?? [];
  if (!served || ports?.length !== 1 || command || args) return ports ?? preset.ports;
  if (preset.ports?.some(({ port }) => port === ports[0]?.port)) return ports;
  return ports.map((own) =>
    own.protocol === served.protocol ? { ...own, targetPort: own.targetPort ?? targetOf(served) } : own,
  );
}

function merge({ spec, preset }: Origin): WorkloadSpec {
  const { credentials, pinnedImage, server, loginSettings, ...defaults } = preset;
  const volumes = mergeBy(defaults.volumes, spec.volumes, "name");
  const mounts = defaults.volumeMounts?.filter(({ name }) => volumes?.some((volume) => volume.name === name));
  return {
    ...defaults,
    ...spec,
    env: mergeBy(isJob(spec) ? defaults.env : compatibleEnv(defaults.env, spec.env), spec.env, "name"),
    ports: portsOf(spec, preset),
    volumes,
    volumeMounts: mergeBy(mounts, spec.volumeMounts, "mountPath"),
    // A preset's arguments belong to its own command.
    args: spec.args ?? (spec.command ? undefined : defaults.args),
  };
}

/** Adds the flags that the preset's storage and probe need to a command line of the workload's own. */
function withFlags(workload: WorkloadSpec, origin: Origin, server: Server): WorkloadSpec {
  const { spec } = origin;
  const flags = (spec.args ?? spec.command) && startsServer(spec, server.program) ? server.lacks?.(origin) : undefined;
  return flags?.length ? { ...workload, args: [...(workload.args ?? []), ...flags] } : workload;
}

/** Points the ports and the probe that the workload left to the preset at `port`, where the server listens instead. */
function withPort(workload: WorkloadSpec, { spec, preset }: Origin, usual: number, port: number): WorkloadSpec {
  const ports = (spec.ports ?? preset.ports)?.map((entry, _, all) => {
    const leadsToServer = spec.ports ? all.length === 1 && !entry.targetPort : targetOf(entry) === usual;
    return leadsToServer && entry.protocol === "TCP" && entry.port !== port ? { ...entry, targetPort: port } : entry;
  });
  const probe = spec.readinessProbe ? undefined : workload.readinessProbe;
  const command = probe?.exec?.command;
  let { readinessProbe } = workload;
  if (probe?.tcpSocket?.port === usual) readinessProbe = { ...probe, tcpSocket: { ...probe.tcpSocket, port } };
  if (command?.[0] === "pg_isready" && port !== usual) {
    readinessProbe = { ...probe, exec: { command: [...command, "-p", String(port)] } };
  }
  return { ...workload, ports, readinessProbe };
}

/** No registry has these names. `render` shows the first, and with the second a workload fails and says what to do. */
function placeholderImage(spec: WorkloadSpec): string | undefined {
  if (secretOfField(spec, "image")) return `in-secret.invalid/${spec.name}`;
  return (spec.build ?? secretOfField(spec, "build")) ? `not-built.invalid/${spec.name}` : undefined;
}

export function applyPreset(spec: WorkloadSpec, presets: ReadonlyMap<string, Preset>): Workload {
  const preset = spec.preset === undefined ? undefined : presets.get(spec.preset);
  if (!preset) return { ...spec, image: spec.image ?? placeholderImage(spec) };
  const server = SERVERS.get(preset.server ?? spec.preset ?? "");
  const origin = { spec, preset, server };
  let workload = merge(origin);
  let served = preset.ports?.[0] && targetOf(preset.ports[0]);
  // A Job is a client of some server, and any change to its pod would run it again.
  if (server && !isJob(spec)) {
    workload = withFlags(workload, origin, server);
    workload = server.adapt?.(workload, origin) ?? workload;
    const moved = Number(expand(server.port?.(workload) ?? "", valuesOf(workload.env)));
    if (served !== undefined && portSchema.safeParse(moved).success) {
      workload = withPort(workload, origin, served, moved);
      served = moved;
    }
  }
  return { ...withLogin(workload, origin, served), origin };
}
