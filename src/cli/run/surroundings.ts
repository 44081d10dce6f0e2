/** What a process needs to reach the environment: names or rewritten addresses, and its workload's files. */
import { join } from "node:path";
import pLimit from "p-limit";
import type { Connection } from "../../kube/connect.ts";
import { PODS, type Service } from "../../kube/resources.ts";
import { printable, say } from "../output.ts";
import { LOOPBACK } from "../relay/listen.ts";
import type { Relay } from "../relay/relay.ts";
import type { PortMapping } from "../relay/runs.ts";
import { isTcp, type Services } from "../relay/services.ts";
import { findAddresses, rewrite, rewritePaths, type Targets } from "./addresses.ts";
import type { Mount, Variables } from "./container.ts";
import { Outbound } from "./outbound.ts";
import { exposedPorts, listeningPorts } from "./ports.ts";
import { makePrivateRoot, type PrivateRoot, writeMounts } from "./root.ts";

const PODS_AT_ONCE = 8;
/** This machine has these too, and other programs need what is in them. */
const TEMPORARY = /^(\/var)?\/(tmp|run)$|^\/dev\/shm$/;

/** The ports that each Service declares. A headless one also leads to all that its pod listens on, or its image exposes. */
export async function findTargets(kube: Connection, services: Services, relay: Relay): Promise<Targets> {
  const { namespace } = services;
  const [all, pods] = await Promise.all([services.list(), kube.list(PODS, { namespace })]);
  const found = new Map<string, Promise<number[]>>();
  const limit = pLimit(PODS_AT_ONCE);

  async function portsOfPod(name: string, hasDeclared: boolean): Promise<number[]> {
    const [main] = pods.find(({ metadata }) => metadata.name === name)?.spec?.containers ?? [];
    const listening = main ? await limit(() => listeningPorts(kube, { namespace, name }, main.name)) : undefined;
    return listening ?? (main?.image && !hasDeclared ? exposedPorts(main.image, relay) : []);
  }
  async function portsOf({ spec }: Service, pod?: string): Promise<number[]> {
    const declared = spec?.ports?.filter(isTcp).map(({ port }) => port) ?? [];
    if (spec?.clusterIP !== "None" || !pod) return declared;
    if (!found.has(pod)) found.set(pod, portsOfPod(pod, declared.length > 0));
    return [...new Set([...declared, ...((await found.get(pod)) ?? [])])];
  }
  const inside = all.filter(
    ({ service }) => service.spec?.type !== "ExternalName" && service.metadata.name !== "kubernetes",
  );
  return new Map(
    await Promise.all(
      inside.map(async ({ service, pod }) => [service.metadata.name, await portsOf(service, pod)] as const),
    ),
  );
}

export interface Needs {
  readonly folder: string;
  readonly services: Services;
  readonly server: string;
  readonly targets: Targets;
  /** The workload that the process stands in for. */
  readonly own?: { readonly name: string; readonly ports: readonly PortMapping[] };
  readonly variables: Variables;
  readonly mounts: readonly Mount[];
  readonly mayBePrivate: boolean;
}

export interface Surroundings {
  /** To lay over this machine's. */
  readonly variables: Variables;
  readonly root?: PrivateRoot;
}

/** As the kubelet names them for a Service. */
const serviceVariable = (service: string, part: "HOST" | "PORT"): string =>
  `${service.toUpperCase().replaceAll("-", "_")}_SERVICE_${part}`;

async function reachServices(needs: Needs, root: PrivateRoot | undefined): Promise<Variables> {
  const { services, server, own } = needs;
  // With no workload, as for a test suite, the addresses are among this machine's own variables.
  const variables = own
    ? needs.variables
    : new Map(Object.entries(process.env).map(([name, value = ""]) => [name, value]));
  const addresses = findAddresses(variables, services.namespace, needs.targets);
  const targets = new Map(needs.targets);
  for (const { service, port } of addresses)
    targets.set(service, [...new Set([...(targets.get(service) ?? []), port])]);

  const outbound = new Outbound(services, server, targets);
  const nameless = new Map<string, number>();
  for (const [name, [first]] of targets)
    if (!(root && (await outbound.place(name))) && first) nameless.set(name, first);

  const rewritten = [];
  for (const address of addresses.filter(({ service }) => nameless.has(service))) {
    const { variable, service, port, portVariable } = address;
    const ownPort = service === own?.name ? own.ports.find((each) => each.port === port)?.local : undefined;
    // A program that is given only a host may read no variable for the port. PostgreSQL's clients do.
    const hasOnlyHost = portVariable !== undefined && !variables.has(portVariable);
    const keepsPort = hasOnlyHost && (await outbound.place(service, LOOPBACK));
    const local = ownPort ?? (keepsPort ? port : await outbound.portFor(service, port));
    if (!hasOnlyHost || local === port || portVariable === "PGPORT") rewritten.push({ ...address, local });
    else
      say(
        printable(
          `${variable} is left as it is, and leads nowhere: port ${port} cannot be had here. Set ${portVariable} in the workload.`,
        ),
      );
  }
  const { changed, lines } = rewrite(variables, rewritten);
  const links = new Map<string, string>();
  for (const [name, port] of nameless) {
    links
      .set(serviceVariable(name, "HOST"), LOOPBACK)
      .set(serviceVariable(name, "PORT"), String(await outbound.portFor(name, port)));
  }

  const lost = [...nameless.keys()].filter((name) => name !== own?.name);
  if (root && lost.length > 0)
    say(`Not reached by name, since their ports cannot be had on this machine: ${lost.join(", ")}.`);
  lines.map(printable).forEach(say);
  root?.setHosts(outbound.hosts());
  outbound.followRuns(() => root?.setHosts(outbound.hosts()));
  return new Map([...links, ...needs.variables, ...changed]);
}

export async function prepareSurroundings(needs: Needs): Promise<Surroundings> {
  const { folder, mayBePrivate } = needs;
  const mounts = needs.mounts.filter(({ path, isScratch }) => !(isScratch && TEMPORARY.test(path)));
  const files = join(folder, "files");
  writeMounts(files, mounts);
  const root = mayBePrivate ? await makePrivateRoot(folder, files, mounts) : undefined;
  if (mayBePrivate && !root)
    say("This system gives a process no names of its own, so addresses in its variables are rewritten.");
  const variables = await reachServices(needs, root);

  const elsewhere = mounts.filter((mount) => !root?.placed.includes(mount)).map(({ path }) => path);
  const paths = rewritePaths(variables, elsewhere, files);
  for (const path of elsewhere) say(printable(`${path} is now $DEVENV_ROOT${path}`));
  for (const [name, path] of paths) say(printable(`${name}: the path is now ${path}`));
  return {
    root,
    variables: new Map([...variables, ...paths, ...(mounts.length > 0 ? [["DEVENV_ROOT", files] as const] : [])]),
  };
}
