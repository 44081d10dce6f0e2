/**
 * Pure: keeps the values of variables out of the fields that Kubernetes cannot take from a Secret, such as `image` and
 * `ports`. Such a field moves to a Secret as a whole, and the workload's `valuesFrom` brings it back.
 */
import { FILLED_FIELDS, type FilledField } from "../../api/values-from.ts";
import { masking } from "../../api/words.ts";
import { isRecord } from "../../compose/objects.ts";
import { listed, type Workload } from "./draft.ts";
import type { Files } from "./files.ts";
import type { ComposeInput, Service, Template } from "./model.ts";
import { variableNamesIn } from "./values.ts";

const MOUNTS = ["tmpfs", "shm_size", "configs", "secrets"];

/** The fields of a service that each field of a workload is translated from. */
const SOURCES: Record<FilledField, readonly string[]> = {
  aliases: ["container_name", "hostname", "networks"],
  image: ["image"],
  build: ["build.context", "build.dockerfile", "build.target"],
  imagePullPolicy: ["pull_policy"],
  replicas: ["deploy.replicas", "scale"],
  workingDir: ["working_dir"],
  stdin: ["stdin_open"],
  tty: ["tty"],
  ports: ["ports"],
  readinessProbe: ["interval", "start_interval", "timeout", "retries"].map((field) => `healthcheck.${field}`),
  resources: ["deploy.resources", "cpus", "mem_limit", "mem_reservation"],
  securityContext: ["user", "privileged", "read_only", "cap_add", "cap_drop"],
  terminationGracePeriodSeconds: ["stop_grace_period"],
  volumes: MOUNTS,
  volumeMounts: MOUNTS,
};

/** A field in its short form, such as `build: ./api`, stands for all of its parts. */
const fieldAt = (service: unknown, path: string): unknown =>
  path.split(".").reduce((value, step) => (isRecord(value) ? value[step] : value), service);

const textOf = (service: unknown, fields: readonly string[]): string =>
  JSON.stringify(fields.map((path) => fieldAt(service, path)));

/** Its value is the Claim's name. */
const PROJECT_NAME = "COMPOSE_PROJECT_NAME";

/** The variables that those fields name. */
export function variablesOfFields(template: Template | undefined): string[] {
  const fields = [...Object.values(SOURCES).flat(), "volumes", "links"];
  const names = Object.values(template?.services ?? {}).flatMap((each) => variableNamesIn(textOf(each, fields)));
  return [...new Set(names)].filter((name) => name !== PROJECT_NAME);
}

export class Variables {
  /** Puts a variable's name wherever a note has its value. */
  readonly mask: (note: string) => string;
  private readonly areInLinks: boolean;

  constructor(private readonly input: ComposeInput) {
    const { template, variables, project } = input;
    const values = variablesOfFields(template).map((name) => [variables[name] ?? "", `\${${name}}`] as const);
    const isPrivate = (value: string): boolean => !Object.hasOwn(project.services, value);
    const byName = masking(values.filter(([value]) => isPrivate(value)));
    // What is left is a part of a value, or one that only Compose knows.
    const others = Object.entries(project.services).flatMap(([key, service]) => this.quotedFrom(key, service));
    const unnamed = masking(
      others.filter((text) => isPrivate(text) && byName(text) === text).map((text) => [text, "${…}"]),
    );
    this.mask = (note) => byName(unnamed(note));
    this.areInLinks = Object.keys(project.services).some((key) => this.areIn(key, ["links"]));
  }

  /** Whether a variable that has a value, or may have one, is in these fields of a service. */
  areIn(key: string, fields: readonly string[]): boolean {
    const { template, variables, isResolved } = this.input;
    if (!template) return !isResolved;
    const names = variableNamesIn(textOf(template.services?.[key], fields));
    return names.some((name) => name !== PROJECT_NAME && variables[name] !== null && variables[name] !== "");
  }

  /** Whether the files alone give this part of a service's field. */
  isWritten(key: string, part: string, field = "volumes"): boolean {
    const written = textOf(this.input.template?.services?.[key], [field]);
    return !this.areIn(key, [field]) || written.includes(JSON.stringify(part).slice(1, -1));
  }

  /** What a note may quote of a service, and the files alone do not give. */
  private quotedFrom(key: string, service: Service): string[] {
    const { ports = [], container_name, hostname, networks = {}, links = [], volumes = [], tmpfs = [] } = service;
    const parts = {
      ports: ports.flatMap(({ target, published }) => [String(target), published]),
      ...{ container_name: [container_name], hostname: [hostname] },
      networks: Object.values(networks).flatMap((network) => network?.aliases),
      links: links.map((link) => link.split(":")[1]),
      volumes: volumes.map(({ target }) => target),
      tmpfs: tmpfs.map((entry) => entry.split(":")[0]),
    };
    return Object.entries(parts).flatMap(([field, texts]) =>
      texts.flatMap((text) => (text === undefined || this.isWritten(key, text, field) ? [] : text)),
    );
  }

  /** The fields of a service's workload that have a variable's value. `builder` is the service whose `build` it has. */
  fieldsOf(key: string, { volumes = [] }: Service, builder = key): FilledField[] {
    const inMounts = volumes.some(
      ({ target, volume, tmpfs }) =>
        ![target, volume?.subpath ?? "", String(tmpfs?.size ?? "")].every((part) => this.isWritten(key, part)),
    );
    const besides: Partial<Record<FilledField, boolean>> = {
      aliases: this.areInLinks,
      // A health check's command keeps the numbers of ports, and no other value.
      readinessProbe: this.areIn(key, ["ports"]) && this.areIn(key, ["healthcheck.test"]),
      volumes: inMounts,
      volumeMounts: inMounts,
    };
    return FILLED_FIELDS.filter(
      (field) => besides[field] || this.areIn(field === "build" ? builder : key, SOURCES[field]),
    );
  }
}

/** Moves these fields to the Secret `<workload>-values`. */
export function withFieldsInSecret(workload: Workload, fields: readonly FilledField[], files: Files): Workload {
  const moved = fields.filter((field) => workload[field] !== undefined);
  if (moved.length === 0) return workload;
  const isText = (field: FilledField): boolean => typeof workload[field] === "string";
  const data = moved.map(
    (field) =>
      [field, Buffer.from(isText(field) ? (workload[field] as string) : JSON.stringify(workload[field]))] as const,
  );
  const name = files.addSecret(`${workload.name}-values`, Object.fromEntries(data));
  const valuesFrom = moved.map((key) => ({
    toFieldPath: key,
    secretKeyRef: { name, key },
    format: isText(key) ? undefined : ("JSON" as const),
  }));
  return {
    ...workload,
    ...Object.fromEntries(moved.map((field) => [field, undefined])),
    valuesFrom: listed(valuesFrom),
  };
}
