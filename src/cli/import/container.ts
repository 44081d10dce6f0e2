/** Pure: how a service's container is run, apart from its files and its network. */
import { quote } from "shlex";
import { durationMs } from "../../api/duration.ts";
import { entriesOf, isRecord } from "../../compose/objects.ts";
import { filled, listed, type Note, type Workload } from "./draft.ts";
import type { Service } from "./model.ts";
import { asText, publicWords, type Values } from "./values.ts";

export function seconds(duration: string | undefined): number | undefined {
  const ms = durationMs(duration);
  return ms === undefined ? undefined : Math.ceil(ms / 1000);
}

export function quantityOf(bytes: number): string {
  const [unit, size] = Object.entries({ Gi: 2 ** 30, Mi: 2 ** 20 }).find(([, size]) => bytes % size === 0) ?? ["", 1];
  return `${bytes / size}${unit}`;
}

/** Docker's, where Kubernetes allows one second. */
const PROBE_TIMEOUT_SECONDS = 30;

export function probeOf(service: Service, template: unknown, values: Values, note: Note): Workload["readinessProbe"] {
  const { test = [], disable, interval, start_interval, timeout, retries } = service.healthcheck ?? {};
  const [form, ...words] = test;
  if (disable || form === undefined || form === "NONE") return undefined;
  const written = isRecord(template) ? template.test : undefined;
  // These are no secret from the pod's readers, and an image may have no shell to fill them in.
  const ports = service.ports?.map(({ target }) => String(target));
  const shown = publicWords(words, Array.isArray(written) ? written.slice(1) : [written], ports);

  // Kubernetes puts no value of a Secret into a probe's command, so a shell must.
  function throughShell(): string {
    if (form === "CMD-SHELL") return `eval "$${values.hide(words.join(" "))}"`;
    note("its health check uses a variable, so it now needs /bin/sh in the image");
    return ["exec", ...words.map((word, at) => (shown[at] ? quote(word) : `"$${values.hide(word)}"`))].join(" ");
  }
  const script = shown.includes(false) ? throughShell() : form === "CMD-SHELL" ? words.join(" ") : undefined;
  return {
    exec: { command: (script === undefined ? words : ["/bin/sh", "-c", script]).map(asText) },
    periodSeconds: seconds(start_interval ?? interval),
    timeoutSeconds: seconds(timeout) || PROBE_TIMEOUT_SECONDS,
    failureThreshold: retries === 3 ? undefined : retries,
  };
}

const isEmpty = (value: unknown): boolean => value === undefined || (isRecord(value) && entriesOf(value).length === 0);

/** Reports the fields of `rest`, which nothing has translated. */
export function reportOthers(prefix: string, rest: object, note: Note): void {
  for (const [field, value] of Object.entries(rest)) {
    if (field.startsWith("x-") || isEmpty(value)) continue;
    note(`${prefix}${field} is left out. If it is needed, write this service as a Deployment in manifests`);
  }
}

export function resourcesOf(service: Service, note: Note): Workload["resources"] {
  const { replicas, resources, ...deploy } = service.deploy ?? {};
  const { cpus = service.cpus, memory = service.mem_limit, ...limits } = resources?.limits ?? {};
  const { cpus: cpu, memory: reserved = service.mem_reservation, ...reservations } = resources?.reservations ?? {};
  reportOthers("deploy.", deploy, note);
  reportOthers("deploy.resources.limits.", limits, note);
  reportOthers("deploy.resources.reservations.", reservations, note);
  return filled({
    // Kubernetes would reserve the whole of a limit, where Docker reserves nothing.
    requests: filled({
      cpu: cpu || (cpus ? 0 : undefined),
      memory: reserved ? quantityOf(reserved) : memory ? 0 : undefined,
    }),
    limits: filled({ cpu: cpus || undefined, memory: memory ? quantityOf(memory) : undefined }),
  });
}

export function securityOf(service: Service, note: Note): Workload["securityContext"] {
  const [runAsUser, runAsGroup] = (service.user?.split(":") ?? []).map((id) => {
    if (/^(\d+|root)$/.test(id)) return Number(id.replace("root", "0"));
    note(
      "user is a name, and Kubernetes takes only numbers, so the image's own is used. Set securityContext.runAsUser",
    );
    return undefined;
  });
  if (service.privileged) note("it is privileged, which makes it root on the host that runs it");
  const capabilities = (names: string[] = []): string[] | undefined =>
    listed(names.map((name) => name.toUpperCase().replace(/^CAP_/, "")));
  return filled({
    runAsUser,
    runAsGroup: runAsUser === undefined ? undefined : runAsGroup,
    privileged: service.privileged || undefined,
    readOnlyRootFilesystem: service.read_only || undefined,
    capabilities: filled({ add: capabilities(service.cap_add), drop: capabilities(service.cap_drop) }),
  });
}

export function pullPolicyOf({ pull_policy: policy }: Service, isBuilt: boolean): Workload["imagePullPolicy"] {
  if (policy === "never") return "Never";
  // No registry has a built image under this name.
  if (isBuilt) return "IfNotPresent";
  if (policy === undefined) return undefined;
  return policy === "missing" || policy === "if_not_present" ? "IfNotPresent" : "Always";
}
