/** Pure: a Compose project as a Claim's workloads and manifests. */
import type { Build } from "../../api/workload.ts";
import { entriesOf, sortedSet } from "../../compose/objects.ts";
import { buildsOf } from "./build.ts";
import { probeOf, pullPolicyOf, reportOthers, resourcesOf, seconds, securityOf } from "./container.ts";
import { type Draft, filled, listed, type Note, Notes, type Workload } from "./draft.ts";
import { Files } from "./files.ts";
import { type ComposeInput, type Service, serviceSchema } from "./model.ts";
import { Mounts, replicasOf } from "./mounts.ts";
import { Names } from "./names.ts";
import { mentions, nameServices, type Naming, portsOf } from "./network.ts";
import { Values, variablesIn } from "./values.ts";
import { Variables, withFieldsInSecret } from "./variables.ts";

export const DATA_SCOPE = "data";

/** What to do without a field that has no translation, where there is a better way than a manifest. */
const INSTEAD: Record<string, string> = {
  develop: "`kubectl devenv up --watch` builds it again after each edit",
  labels: "A proxy that routes by them needs a file with its routes",
  logging: "Read its output with kubectl logs",
  init: "If it leaves child processes behind, start it with tini",
  extra_hosts: "Name such hosts in full, or by address",
  network_mode: "It has a network of its own, and reaches the others by name",
  platform: "Its image must suit its nodes",
};

/** `entries` in the order of `keys`. Those that it lacks come last. */
function inOrder<Value>(entries: Record<string, Value> = {}, keys: Iterable<string> = []): Map<string, Value> {
  const all = new Map(Object.entries(entries));
  const first = [...keys].flatMap((key) => (all.has(key) ? [[key, all.get(key) as Value] as const] : []));
  return new Map([...first, ...all]);
}

function whyLeftOut({ image, build, volumes = [], use_api_socket }: Service): string | undefined {
  if (!image && !build) return "it has no image";
  const isSocket = (path = ""): boolean => /(docker|podman)\.sock$/.test(path);
  const needsDocker = use_api_socket || volumes.some(({ source, target }) => isSocket(source) || isSocket(target));
  return needsDocker ? "it uses Docker's socket, which a node does not have" : undefined;
}

function reportUntranslated(service: Service, note: Note): void {
  for (const [field, value] of Object.entries(service)) {
    if (field in serviceSchema.shape) continue;
    if (Object.hasOwn(INSTEAD, field)) note(`${field} is left out. ${INSTEAD[field]}`);
    else reportOthers("", { [field]: value }, note);
  }
}

interface Context {
  readonly input: ComposeInput;
  readonly services: ReadonlyMap<string, Service>;
  readonly naming: ReadonlyMap<string, Naming>;
  /** The services that another waits to complete. */
  readonly jobs: ReadonlySet<string>;
  readonly builds: ReadonlyMap<string, Build>;
  /** The service that each build is written in. */
  readonly builders: ReadonlyMap<Build | undefined, string>;
  readonly variables: Variables;
  readonly files: Files;
  readonly mounts: Mounts;
  readonly localPorts: Names;
}

function dependenciesOf(service: Service, { services, naming }: Context, note: Note): Partial<Workload> {
  const [dependsOn, startsAfter]: [string[], string[]] = [[], []];
  for (const [key, { condition, restart }] of inOrder(service.depends_on, services.keys())) {
    const name = naming.get(key)?.name;
    if (name === undefined) note(`it does not wait for ${key}, which is not in the Claim`);
    else (condition === "service_started" ? startsAfter : dependsOn).push(name);
    if (name && restart) note(`it is not restarted when ${key} is`);
    if (name && condition === "service_healthy" && !services.get(key)?.healthcheck?.test) {
      note(`Kubernetes ignores the HEALTHCHECK of an image, so give ${name} a readinessProbe to wait for`);
    }
  }
  return { dependsOn: listed(dependsOn), startsAfter: listed(startsAfter) };
}

function restartPolicyOf({ restart = "" }: Service, isJob: boolean, note: Note): Workload["restartPolicy"] {
  const onFailure = restart.startsWith("on-failure");
  if (isJob) return onFailure ? "OnFailure" : "Never";
  if (onFailure || restart === "no") note("it is restarted whenever it exits. To run it once, set restartPolicy");
  return undefined;
}

/** Reports each place that names a host which the workloads cannot reach by that name. */
function reportLostNames(service: Service, { input, naming }: Context, note: Note): void {
  const mounted = (service.volumes ?? []).flatMap(({ source = "", target }) => {
    const found = input.disk.get(source);
    return found && "files" in found ? [[target, found.files.map(({ content }) => content).join("\n")]] : [];
  });
  const commands = [service.entrypoint, service.command, service.healthcheck?.test].flat().join(" ");
  const places = [...entriesOf(service.environment), ["a command", commands], ...mounted];
  const replacements = [
    ...[...naming.values()].flatMap(({ name, lost }) => lost.map((old) => [old, name] as const)),
    ["host.docker.internal", "an address of this machine that its node can reach"] as const,
  ];
  for (const [old, instead] of replacements) {
    for (const [place] of places.filter(([, text]) => mentions(String(text), old))) {
      note(`${String(place)} names ${old}, which does not resolve in the cluster. Change it to ${instead}`);
    }
  }
}

function workloadOf(key: string, service: Service, context: Context, note: Note): Workload {
  const { input, naming, files } = context;
  const { name = key, aliases, lost = [] } = naming.get(key) ?? {};
  const template = input.template?.services?.[key];
  if (lost.length > 0) note(`it is reached as ${name}, and not as ${lost.join(" or ")}`);
  if (service.command?.length === 0 && !service.entrypoint) note("an empty command is left out. Set command instead");

  const values = new Values(note);
  const written = variablesIn(template?.environment);
  for (const [variable, value] of inOrder(service.environment, input.order.get(key))) {
    if (value !== null) values.set(variable, value, written.get(variable));
  }
  const entrypoint = listed(values.commandLine(service.entrypoint, template?.entrypoint));
  const words = listed(values.commandLine(service.command, template?.command));
  // An empty entrypoint clears the image's, so the command stands alone.
  const [command, args] = service.entrypoint?.length === 0 ? [words] : [entrypoint, words];
  const readinessProbe = probeOf(service, template?.healthcheck, values, note);
  const secret = filled(values.secret) && files.addSecret(`${name}-env`, values.secret);
  const ports = portsOf(service, context.localPorts, note);
  const { volumes, volumeMounts } = context.mounts.of({ key, name, service, note });
  const workload: Workload = {
    name,
    aliases,
    image: service.image ?? `${input.project.name}-${key}`.toLowerCase(),
    build: context.builds.get(key),
    imagePullPolicy: pullPolicyOf(service, context.builds.has(key)),
    scope: volumes?.some((each) => each.storage ?? each.persistentVolumeClaim) ? DATA_SCOPE : undefined,
    replicas: replicasOf(service) === 1 ? undefined : replicasOf(service),
    restartPolicy: restartPolicyOf(service, context.jobs.has(key), note),
    ...dependenciesOf(service, context, note),
    ...{ command, args, workingDir: service.working_dir, stdin: service.stdin_open, tty: service.tty },
    env: listed(values.env),
    envFrom: secret ? [{ secretRef: { name: secret } }] : undefined,
    ports,
    // As under Compose, its name leads to every port, and from its start.
    service: filled({ clusterIP: ports && ("None" as const), publishNotReadyAddresses: readinessProbe && true }),
    readinessProbe,
    resources: resourcesOf(service, note),
    securityContext: securityOf(service, note),
    terminationGracePeriodSeconds: seconds(service.stop_grace_period),
    ...{ volumes, volumeMounts },
  };
  reportUntranslated(service, note);
  reportLostNames(service, context, note);
  const builder = service.build ? key : context.builders.get(context.builds.get(key));
  return withFieldsInSecret(workload, context.variables.fieldsOf(key, service, builder), files);
}

function reportProject({ project, template }: ComposeInput, notes: Notes): void {
  const note = notes.about(project.name);
  const networks = Object.values(project.networks ?? {});
  if (networks.length > 1 || networks.some((network) => network?.internal || network?.external)) {
    note("its networks become one, in which every workload reaches the others and the internet");
  }
  if (!template) note("only its files show which values came from variables, so all of them go to Secrets");
  for (const [key, { profiles }] of Object.entries(template?.services ?? {})) {
    if (Object.hasOwn(project.services, key) || !Array.isArray(profiles)) continue;
    notes.about(key)(`left out. To include it, pass --profile ${sortedSet(profiles.map(String)).join(" or ")}`);
  }
}

/** Build contexts are given relative to `folder`. */
export function translateCompose(input: ComposeInput, folder: string): Draft {
  const notes = new Notes();
  const services = inOrder(input.project.services, input.order.keys());
  for (const [key, service] of services) {
    const why = whyLeftOut(service);
    if (!why) continue;
    notes.about(key)(`left out, because ${why}`);
    services.delete(key);
  }
  reportProject(input, notes);

  const awaited = [...services.values()].flatMap(({ depends_on = {} }) => Object.entries(depends_on));
  const jobs = new Set(awaited.flatMap(([key, { condition }]) => (condition.includes("completed") ? key : [])));
  const files = new Files();
  const variables = new Variables(input);
  const mounts = new Mounts(input, services.values(), { files, variables, folder });
  const builds = buildsOf(services, input.template, { folder, files, notes });
  const context = {
    input,
    services,
    naming: nameServices(services),
    jobs,
    builds,
    builders: new Map([...builds].flatMap(([key, build]) => (services.get(key)?.build ? [[build, key]] : []))),
    variables,
    files,
    mounts,
    localPorts: new Names(),
  };
  const workloads = [...services].map(([key, service]) => workloadOf(key, service, context, notes.about(key)));
  return {
    name: input.project.name,
    spec: { workloads: listed(workloads), manifests: listed([...mounts.volumeClaims, ...files.configMaps]) },
    secrets: files.secrets,
    notes: notes.lines(variables.mask),
  };
}
