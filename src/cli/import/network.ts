/** Pure: the names and ports by which a service is reached. */
import { serviceName } from "../../api/workload.ts";
import { reportOthers } from "./container.ts";
import { listed, type Note, type Workload } from "./draft.ts";
import type { Service } from "./model.ts";
import { Names, toLabel } from "./names.ts";

const MAX_PORTS = 64;
const MAX_ALIASES = 16;

export interface Naming {
  readonly name: string;
  readonly aliases?: string[];
  /** The names that it had under Compose, and that lead nowhere now. */
  readonly lost: readonly string[];
}

const fits = (name: string): boolean => serviceName.safeParse(name).success;

/** The workload's name and aliases for each service. */
export function nameServices(services: ReadonlyMap<string, Service>): Map<string, Naming> {
  const names = new Names();
  // A service whose name fits keeps it, whatever the others are changed to.
  const keeping = new Set([...services.keys()].filter((name) => fits(name) && names.reserve(name)));
  const own = [...services].map(([key, service]) => ({
    key,
    service,
    name: keeping.has(key) ? key : names.take(toLabel(key)),
  }));
  const links = [...services.values()].flatMap(({ links = [] }) => links.map((link) => link.split(":")));
  return new Map(
    own.map(({ key, name, service }) => {
      const given = [
        ...[key, service.container_name, service.hostname],
        ...Object.values(service.networks ?? {}).flatMap((network) => network?.aliases ?? []),
        ...links.map(([target, alias]) => (target === key ? alias : undefined)),
      ];
      // DNS ignores case.
      const others = [...new Set(given.flatMap((each) => each?.toLowerCase() ?? []))].filter((each) => each !== name);
      const aliases = others.filter((each, at) => at < MAX_ALIASES && fits(each) && names.reserve(each));
      return [key, { name, aliases: listed(aliases), lost: others.filter((each) => !aliases.includes(each)) }];
    }),
  );
}

/** `taken` has the local ports of earlier services. */
export function portsOf({ ports = [], networks = {} }: Service, taken: Names, note: Note): Workload["ports"] {
  for (const network of Object.values(networks)) reportOthers("networks.", { ...network, aliases: undefined }, note);
  const entries = new Map<string, NonNullable<Workload["ports"]>[number]>();
  for (const { target: port, published = "", protocol = "tcp" } of ports) {
    const key = `${port}/${protocol}`;
    // Of a range, Docker takes one.
    const wanted = Number.parseInt(published) || undefined;
    const isForwarded = wanted && protocol === "tcp" && !entries.get(key)?.localPort && taken.reserve(String(wanted));
    if (!wanted) note("a port with no fixed number on this machine is not forwarded. Give it a localPort if need be");
    else if (protocol !== "tcp") note(`${key} answers only inside the cluster, because Kubernetes forwards only TCP`);
    else if (!isForwarded) note(`${key} is not forwarded from ${wanted}: each port and each localPort is used once`);
    else if (wanted < 1024) note(`localPort ${wanted} needs root on Linux. Choose one above 1023`);
    if (!isForwarded && entries.has(key)) continue;
    const other = protocol === "tcp" ? undefined : (protocol.toUpperCase() as "UDP" | "SCTP");
    entries.set(key, { port, protocol: other, localPort: isForwarded ? wanted : undefined });
  }
  if (entries.size > MAX_PORTS) note(`only its first ${MAX_PORTS} ports are forwarded. All answer inside the cluster`);
  return listed([...entries.values()].slice(0, MAX_PORTS));
}

/** Whether `text` has `name` as a whole word, as it would have a host's. */
export const mentions = (text: string, name: string): boolean =>
  text
    .toLowerCase()
    .split(/[^-.\w]+/)
    .includes(name);
