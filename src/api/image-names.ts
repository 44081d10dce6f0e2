/** Image references, as Docker and containerd read them. */
import ipaddr from "ipaddr.js";

export const DOCKER_HUB = "docker.io";

export interface ImageName {
  readonly registry: string;
  readonly repository: string;
  readonly tag: string;
  readonly digest?: string;
}

/** Parses a reference, and fills in the default registry and tag. Undefined if it is not a valid one. */
export function parseImageName(reference: string): ImageName | undefined {
  const [, name = "", tag = "latest", digest] = /^(.*?)(?::([\w.-]+))?(?:@(.+))?$/.exec(reference) ?? [];
  if (!/^[\w[][\w.:/\]-]*$/.test(name) || name.includes("//")) return undefined;
  const [first = "", ...rest] = name.split("/");
  const named = rest.length > 0 && (/[.:]/.test(first) || first === "localhost");
  const path = named ? rest.join("/") : name;
  if (named && !/^(index\.)?docker\.io$/.test(first)) return { registry: first, repository: path, tag, digest };
  return { registry: DOCKER_HUB, repository: path.includes("/") ? path : `library/${path}`, tag, digest };
}

/** The name under which containerd keeps it: `web` is `docker.io/library/web:latest`. */
export function fullImageName(reference: string): string | undefined {
  const name = parseImageName(reference);
  return name && `${name.registry}/${name.repository}${name.digest ? `@${name.digest}` : `:${name.tag}`}`;
}

/** Whether a registry may be reached without TLS. As in Crossplane, only local and private addresses may. */
export const allowsPlainHttp = (host: string): boolean =>
  ipaddr.IPv4.isValidFourPartDecimal(host)
    ? ["private", "loopback"].includes(ipaddr.parse(host).range())
    : /(^|\.)localhost$/.test(host);
