/** Pure: finds the values that are plainly a Service's address, and points them at this machine. */
import { LOOPBACK } from "../relay/listen.ts";
import type { Variables } from "./container.ts";

/** The TCP ports of each Service, as far as they are known. */
export type Targets = ReadonlyMap<string, readonly number[]>;

export interface Address {
  readonly variable: string;
  /** Where it stands in the value. */
  readonly start: number;
  readonly end: number;
  readonly service: string;
  readonly port: number;
  /** For a `…HOST` variable, the one that has its port, or would have. */
  readonly portVariable?: string;
}

export const namesOf = (service: string, namespace: string): string[] =>
  ["", `.${namespace}`, `.${namespace}.svc`, `.${namespace}.svc.cluster.local`].map((suffix) => service + suffix);

const SCHEME_PORTS = new Map(
  Object.entries({
    ...{ http: 80, ws: 80, https: 443, wss: 443, postgres: 5432, postgresql: 5432, mysql: 3306, mariadb: 3306 },
    ...{ redis: 6379, amqp: 5672, mongodb: 27_017, nats: 4222 },
  }),
);

/** What stands before `@` is a login. A single `/` or a `:` before it makes it part of a path or a longer name. */
const CANDIDATE = /(?<=^|\/\/|[\s,;=@("'[])([a-z][-\w.]*)(?::(\d{1,5}))?(?=$|[\s,;/?#)"'\]])(?![^\s/,;"]{0,256}@)/gi;
const URL_START = /([a-z]+)(?:\+\w+)?:\/\/(?:[^\s/]*@)?$/i;
const HOST_VARIABLE = /^(.*?)(HOST(?:NAME)?|(?<=_)(?:SERVER|ADDR|ADDRESS))$/i;

export function findAddresses(variables: Variables, namespace: string, targets: Targets): Address[] {
  const services = new Map([...targets.keys()].flatMap((name) => namesOf(name, namespace).map((each) => [each, name])));

  function inHostVariable(variable: string, value: string): Address[] {
    const [, prefix, suffix = ""] = HOST_VARIABLE.exec(variable) ?? [];
    const service = services.get(value);
    if (prefix === undefined || service === undefined) return [];
    const portVariable = prefix + (suffix === suffix.toUpperCase() ? "PORT" : /^[A-Z]/.test(suffix) ? "Port" : "port");
    const port = Number(variables.get(portVariable)) || targets.get(service)?.[0];
    return port ? [{ variable, start: 0, end: value.length, service, port, portVariable }] : [];
  }

  const inText = (variable: string, value: string): Address[] =>
    [...value.matchAll(CANDIDATE)].flatMap(({ 0: text, 1: host = "", 2: written, index: start }) => {
      const service = services.get(host);
      if (service === undefined) return [];
      const known = targets.get(service) ?? [];
      const scheme = URL_START.exec(value.slice(Math.max(0, start - 512), start))?.[1]?.toLowerCase();
      const port = Number(written) || (scheme && (SCHEME_PORTS.get(scheme) ?? (known.length === 1 && known[0])));
      // Outside a URL, `redis:7` is more likely an image.
      const isPlain = port && port < 2 ** 16 && (scheme !== undefined || known.includes(port) || port >= 1024);
      return isPlain ? { variable, start, end: start + text.length, service, port } : [];
    });

  return [...variables].flatMap(([name, value]) => [...inHostVariable(name, value), ...inText(name, value)]);
}

/** The variables that change, and a line for each address. No line shows the rest of a value, which may be a password. */
export function rewrite(
  variables: Variables,
  addresses: readonly (Address & { readonly local: number })[],
): { changed: Variables; lines: string[] } {
  const changed = new Map<string, string>();
  // From the end, so that the earlier places in a value stay true.
  for (const { variable, start, end, port, local, portVariable } of addresses.toSorted((a, b) => b.start - a.start)) {
    const value = changed.get(variable) ?? variables.get(variable) ?? "";
    changed.set(
      variable,
      value.slice(0, start) + (portVariable ? LOOPBACK : `${LOOPBACK}:${local}`) + value.slice(end),
    );
    if (portVariable && local !== port) changed.set(portVariable, String(local));
  }
  const lines = addresses.map(({ variable, service, port, local, portVariable = "" }) => {
    const where = changed.has(portVariable) ? `${variable} and ${portVariable}` : variable;
    return `${where}: ${service}:${port} is now ${LOOPBACK}:${local}`;
  });
  return { changed, lines };
}

export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder.replace(/\/?$/, "/"));

/** The variables that name a path in one of these mounts, with `root` before it. */
export const rewritePaths = (variables: Variables, mountPaths: readonly string[], root: string): Variables =>
  new Map(
    [...variables]
      .filter(([, value]) => mountPaths.some((path) => isWithin(value, path)))
      .map(([name, value]) => [name, root + value]),
  );
