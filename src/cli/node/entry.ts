/** Pure: a node's entry in `spec.nodes`. */
import { environmentSpecSchema, LIMITS, SSH_DEFAULTS } from "../../api/environment.ts";
import { Fault } from "../../api/fault.ts";
import { dnsLabel } from "../../api/scalars.ts";
import { formatPath, validate } from "../../api/validate.ts";
import { joinHostPort } from "../../mesh/ranges.ts";
import type { SshSpec, WrittenNode, WrittenSpec, WrittenSsh } from "../cluster/environments.ts";
import type { SshHop, SshRoute } from "../ssh/config.ts";
import type { AddOptions } from "./commands.ts";

export interface SecretNames {
  readonly host: string;
  readonly jump?: string;
}

export const nodeIn = (spec: WrittenSpec, name: string): WrittenNode | undefined =>
  spec.nodes?.find((node) => node.name === name);

export const secretsOf = ({ ssh, nodes = [] }: WrittenSpec): string[] =>
  [ssh, ...nodes.map((node) => node.ssh)]
    .flatMap((login) => [login?.secretName, login?.jump?.secretName])
    .filter((name) => name !== undefined);

/** The login that the spec already gives this node, if it gives one. */
export function loginIn(
  spec: WrittenSpec,
  name: string,
): (Required<Pick<SshSpec, "user" | "port">> & WrittenSsh) | undefined {
  const own = nodeIn(spec, name)?.ssh;
  return (spec.ssh ?? own) && { ...SSH_DEFAULTS, ...spec.ssh, ...own };
}

export function withNode(nodes: readonly WrittenNode[] = [], entry: WrittenNode): WrittenNode[] {
  const known = nodes.some(({ name }) => name === entry.name);
  return known ? nodes.map((node) => (node.name === entry.name ? entry : node)) : [...nodes, entry];
}

export const noSuchNode = (name: string, environment: string, { nodes = [] }: WrittenSpec): Fault =>
  new Fault({
    reason: "NodeNotFound",
    problem: `The environment ${environment} has no node ${name}`,
    remedy: nodes.length > 0 ? `name one of ${nodes.map((node) => node.name).join(", ")}` : "check --env and -n",
  });

export function checkNewName(name: string): void {
  const [error] = validate(dnsLabel, name).errors ?? [];
  if (error) throw new Fault({ ...error, reason: "InvalidSpec", problem: `${name} cannot name an environment` });
}

const listed = (keys: readonly string[]): string[] | undefined => (keys.length > 0 ? [...keys] : undefined);

/** The entry to write. It keeps an existing entry's other fields, and leaves out what `spec.ssh` already says. */
export function nodeEntry(
  spec: WrittenSpec,
  name: string,
  route: SshRoute,
  secrets: SecretNames,
  { scopes, cpu, memory }: Pick<AddOptions, "scopes" | "cpu" | "memory">,
): WrittenNode {
  const before = nodeIn(spec, name);
  if (before && before.host?.toLowerCase() !== route.host.toLowerCase()) {
    throw new Fault({
      reason: "NodeExists",
      problem: `The node ${name} is already on ${before.host ?? "the host that its hostFrom names"}`,
      remedy: "choose another name, or remove that node first",
    });
  }
  if (!before && (spec.nodes?.length ?? 0) >= LIMITS.nodes) {
    throw new Fault({
      reason: "InvalidSpec",
      problem: `An environment has at most ${LIMITS.nodes} nodes, and this one is full`,
      remedy: "remove a node first, or add this one to another environment",
    });
  }
  const shared = { ...SSH_DEFAULTS, ...spec.ssh };
  const own = <Field extends "user" | "port" | "secretName">(field: Field, value: SshSpec[Field]): SshSpec[Field] =>
    value === shared[field] && before?.ssh?.[field] === undefined ? undefined : value;
  const { jump } = route;
  const ssh = {
    user: own("user", route.user),
    port: own("port", route.port),
    secretName: own("secretName", secrets.host),
    hostKeys: listed(route.hostKeys) ?? before?.ssh?.hostKeys,
    jump: jump
      ? {
          host: jump.host,
          user: jump.user,
          port: jump.port,
          secretName: secrets.jump === secrets.host ? undefined : secrets.jump,
          hostKeys: listed(jump.hostKeys),
        }
      : before?.ssh?.jump,
  };
  const written = {
    ...before,
    name,
    host: before?.host ?? route.host,
    scopes: scopes ?? before?.scopes,
    cpu: cpu ?? before?.cpu,
    memory: memory ?? before?.memory,
    ssh: Object.values(ssh).some((value) => value !== undefined) ? ssh : undefined,
  };
  const entry = JSON.parse(JSON.stringify(written)) as WrittenNode;

  const [error] = validate(environmentSpecSchema, { ssh: { secretName: secrets.host }, nodes: [entry] }).errors ?? [];
  if (!error) return entry;
  const field = formatPath(error.path.slice(2)) || "secretName";
  throw new Fault({ ...error, reason: "InvalidSpec", problem: `The node's ${field} ${error.problem}` });
}

const describeHop = ({ user, host, port }: SshHop): string => `${user}@${joinHostPort(host, port)}`;

/** The lines that tell the user how the node logs in. `asksSsh` means that their own `ssh` will check the host key. */
export function describeRoute(route: SshRoute, { ssh }: WrittenNode, spec: WrittenSpec, asksSsh = false): string[] {
  const outlook = asksSsh ? "the key that ssh accepts will be listed" : "the first key that it shows will be trusted";
  const listedKeys = ssh?.hostKeys ?? spec.ssh?.hostKeys;
  const unknown = [!listedKeys?.length && route.host, route.jump?.hostKeys.length === 0 && route.jump.host];
  return [
    `Login: ${describeHop(route)}${route.jump ? `, through ${describeHop(route.jump)}` : ""}`,
    ...(listedKeys?.length ? [`Host key: ${listedKeys.join(" or ")}`] : []),
    ...unknown.flatMap((host) =>
      host ? `${asksSsh ? "" : "Warning: "}${host} is not in known_hosts, so ${outlook}.` : [],
    ),
  ];
}
