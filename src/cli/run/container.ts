/** Pure: a container's variables and mounted files, as the kubelet would make them. */
import { posix } from "node:path";
import { Fault } from "../../api/fault.ts";
import { toNumber } from "../../api/quantity.ts";
import type { ConfigMap, ContainerSpec, PodSpec, Secret } from "../../kube/resources.ts";

export type Variables = ReadonlyMap<string, string>;
type Kind = "ConfigMap" | "Secret";
type Data = ReadonlyMap<string, Buffer>;

export interface Container {
  readonly namespace: string;
  readonly metadata?: { labels?: Record<string, string>; annotations?: Record<string, string> };
  readonly pod: PodSpec;
  readonly spec: ContainerSpec;
  /** The ConfigMaps and Secrets that it names and that exist. */
  readonly sources: readonly (ConfigMap | Secret)[];
  /** Stands in for the node. Its memory is in bytes. */
  readonly machine: { readonly name: string; readonly cpu: number; readonly memory: number };
}

function missing(what: string, { namespace }: Container): Fault {
  const problem = `${what} does not exist in namespace ${namespace}`;
  return new Fault({ reason: "ConfigMissing", problem, remedy: "create it, or mark the reference optional" });
}

function dataOf(container: Container, kind: Kind, name?: string, optional?: boolean): Data {
  const found = container.sources.find((each) => each.kind === kind && each.metadata.name === name);
  if (!found && !optional) throw missing(`The ${kind} ${name}`, container);
  const { data = {}, binaryData = {} } = (found ?? {}) as Partial<ConfigMap>;
  const decoded = (map: Record<string, string>, encoding: "utf8" | "base64"): [string, Buffer][] =>
    Object.entries(map).map(([key, value]) => [key, Buffer.from(value, encoding)]);
  return new Map([...decoded(data, kind === "Secret" ? "base64" : "utf8"), ...decoded(binaryData, "base64")]);
}

/** `$(NAME)` is replaced if that variable is set, and `$$` is `$`. */
export const expand = (text: string, variables: Variables): string =>
  text.replace(/\$\$|\$\(([^)]*)\)/g, (whole, name?: string) =>
    name === undefined ? "$" : (variables.get(name) ?? whole),
  );

function fieldOf({ namespace, metadata, pod, spec, machine }: Container, path: string): string {
  const [, map, key = ""] = /^metadata\.(labels|annotations)\['(.*)'\]$/.exec(path) ?? [];
  if (map === "labels" || map === "annotations") return metadata?.[map]?.[key] ?? "";
  if (/^status\.(pod|host)IPs?$/.test(path)) return "127.0.0.1";
  const fields: Record<string, string> = {
    "metadata.name": spec.name,
    "metadata.namespace": namespace,
    "spec.nodeName": machine.name,
    "spec.serviceAccountName": pod.serviceAccountName ?? "default",
  };
  return fields[path] ?? "";
}

type Source = NonNullable<NonNullable<ContainerSpec["env"]>[number]["valueFrom"]>;

function resourceOf({ pod, spec, machine }: Container, reference: NonNullable<Source["resourceFieldRef"]>): string {
  const { resources = {} } = pod.containers.find(({ name }) => name === reference.containerName) ?? spec;
  const [list, name = ""] = reference.resource.split(".");
  const whole = list === "limits" && (name === "cpu" || name === "memory") ? machine[name] : 0;
  const amount = (list === "requests" ? resources.requests?.[name] : undefined) ?? resources.limits?.[name] ?? whole;
  // In thousandths, so that 100m over 1m is exactly 100. The API server writes an unset divisor as 0.
  const thousandths = (quantity: string | number): number => Math.round(toNumber(quantity) * 1000);
  return String(Math.ceil(thousandths(amount) / (thousandths(reference.divisor ?? 0) || 1000)));
}

function valueOf(container: Container, source: Source): string | undefined {
  const { fieldRef, resourceFieldRef, configMapKeyRef, secretKeyRef } = source;
  if (fieldRef) return fieldOf(container, fieldRef.fieldPath);
  if (resourceFieldRef) return resourceOf(container, resourceFieldRef);
  const kind = secretKeyRef ? "Secret" : "ConfigMap";
  const { name, key = "", optional } = secretKeyRef ?? configMapKeyRef ?? {};
  const value = dataOf(container, kind, name, optional).get(key);
  if (!value && !optional) throw missing(`The key ${key} of the ${kind} ${name}`, container);
  return value?.toString();
}

export function variablesOf(container: Container): Variables {
  const variables = new Map<string, string>();
  for (const { prefix = "", configMapRef, secretRef } of container.spec.envFrom ?? []) {
    const { name, optional } = secretRef ?? configMapRef ?? {};
    const data = dataOf(container, secretRef ? "Secret" : "ConfigMap", name, optional);
    for (const [key, value] of data) variables.set(prefix + key, value.toString());
  }
  for (const { name, value = "", valueFrom } of container.spec.env ?? []) {
    const found = valueFrom ? valueOf(container, valueFrom) : expand(value, variables);
    if (found !== undefined) variables.set(name, found);
  }
  return variables;
}

export interface MountedFile {
  /** Absolute, as the container sees it. */
  readonly path: string;
  readonly content: Buffer;
  readonly mode: number;
}

export interface Mount {
  readonly path: string;
  /** Unless it is one file of that path, it is a folder. */
  readonly files: readonly MountedFile[];
  /** An emptyDir. */
  readonly isScratch?: boolean;
}

/** The mounts of ConfigMaps, Secrets and empty folders, outer ones first. */
export function mountsOf(container: Container, variables: Variables): Mount[] {
  const mounts = (container.spec.volumeMounts ?? []).flatMap(
    ({ name, mountPath, subPath, subPathExpr = "" }): Mount[] => {
      const { configMap, secret, emptyDir } = container.pod.volumes?.find((volume) => volume.name === name) ?? {};
      const path = posix.resolve("/", mountPath);
      const source = configMap ?? secret;
      if (!source) return emptyDir ? [{ path, files: [], isScratch: true }] : [];
      const data = dataOf(
        container,
        secret ? "Secret" : "ConfigMap",
        secret?.secretName ?? configMap?.name,
        source.optional,
      );
      const items = source.items ?? [...data.keys()].map((key) => ({ key, path: key, mode: undefined }));
      const top = posix.resolve("/", subPath ?? expand(subPathExpr, variables));
      const files = items.flatMap(({ key, path: relative, mode = source.defaultMode ?? 0o644 }) => {
        const [content, inside] = [data.get(key), posix.relative(top, posix.resolve("/", relative))];
        if (!content && !source.optional) throw missing(`The key ${key} of its volume ${name}`, container);
        return content && inside.split("/")[0] !== ".." ? { path: posix.join(path, inside), content, mode } : [];
      });
      return [{ path, files }];
    },
  );
  return mounts.sort((a, b) => a.path.length - b.path.length);
}
