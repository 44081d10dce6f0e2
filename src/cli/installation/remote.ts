/** Reaching a registry from this machine, with its proxy settings and its `docker login`. */
import { setTimeout as sleep } from "node:timers/promises";
import { fetch } from "undici";
import { Fault, messageOf } from "../../api/fault.ts";
import { parseImageName } from "../../api/image-names.ts";
import { dispatcherFor } from "../../http/proxy.ts";
import type { Send } from "../../oci/authorization.ts";
import { RegistryError, Repository } from "../../oci/repository.ts";
import { dockerLogin } from "./docker-login.ts";

const RETRY_PAUSES_MS = [1000, 3000];

export function repositoryAt(reference: string): Repository {
  const name = parseImageName(reference);
  if (!name) throw new Error(`${reference} is no image's name`);
  const dispatcher = dispatcherFor(name.registry.replace(/:\d+$/, ""), process.env);
  const send = ((url, request) => fetch(url, { ...(request as object), dispatcher })) as Send;
  return new Repository(name, { send, login: () => dockerLogin(name.registry) });
}

export async function withRetries<T>(call: () => Promise<T>, pauses = RETRY_PAUSES_MS): Promise<T> {
  return call().catch(async (error: unknown) => {
    const [pause, ...later] = pauses;
    const isFinal = error instanceof Fault || (error instanceof RegistryError && error.status < 500);
    if (pause === undefined || isFinal) throw error;
    await sleep(pause);
    return withRetries(call, later);
  });
}

/** Some registries hide whether a repository exists. If the login is at fault, the push says so. */
export const isAbsent = (error: unknown): boolean =>
  error instanceof RegistryError && [401, 403, 404].includes(error.status);

/** `doing` completes "Cannot …". */
export function pushFault(doing: string, registry: string, cause: unknown): Fault {
  if (cause instanceof Fault) return cause;
  const isRefused = cause instanceof RegistryError && [401, 403].includes(cause.status);
  return new Fault({
    reason: "PushFailed",
    problem: `Cannot ${doing} at ${registry}: ${messageOf(cause)}`,
    remedy: isRefused
      ? `run \`docker login ${registry.split("/", 1).join()}\` with an account that may push there`
      : /certificate/.test(messageOf(cause))
        ? "name the file of the registry's certificate authority in NODE_EXTRA_CA_CERTS"
        : "check that the registry is up and has room, and run the command again",
    cause,
  });
}
