/** Connections to a namespace's Services. */
import type { Duplex } from "node:stream";
import { messageOf } from "../../api/fault.ts";
import { NO_ANSWER } from "../../api/relay.ts";
import { waitFor } from "../../async/wait.ts";
import type { Cache } from "../../kube/client.ts";
import type { Connection } from "../../kube/connect.ts";
import { ENDPOINT_SLICES, type EndpointSlice, type Service, SERVICES } from "../../kube/resources.ts";
import { dialPod } from "../cluster/streams.ts";
import type { Relay } from "./relay.ts";

/** How long a connection waits for a pod that is restarting. */
const POD_WAIT_MS = 20_000;
/** How long the relay is not asked again for a pod that it could not reach. */
const DETOUR_MS = 60_000;

export interface Endpoint {
  readonly address: string;
  readonly port: number;
  readonly pod?: string;
}

export const isTcp = ({ protocol = "TCP" }: { protocol?: string }): boolean => protocol === "TCP";

/** A ready pod behind a Service. A headless one leads to its pods on any port. With no port, any of them will do. */
export function endpointOf(service: Service, slices: readonly EndpointSlice[], port = 0): Endpoint | undefined {
  const declared = service.spec?.ports?.find((each) => each.port === port && isTcp(each));
  for (const { metadata, addressType, endpoints, ports } of slices) {
    if (metadata.labels?.["kubernetes.io/service-name"] !== service.metadata.name || addressType !== "IPv4") continue;
    const target = declared ? ports?.find(({ name }) => (name ?? "") === (declared.name ?? ""))?.port : port;
    const found = endpoints?.find(({ conditions }) => conditions?.ready !== false && !conditions?.terminating);
    const [address] = found?.addresses ?? [];
    if (address && target !== undefined) return { address, port: target, pod: found?.targetRef?.name };
  }
  return undefined;
}

export class Services {
  readonly #services: Cache<Service>;
  readonly #slices: Cache<EndpointSlice>;
  readonly #detours = new Map<string, number>();

  constructor(
    private readonly kube: Connection,
    readonly namespace: string,
    private readonly relay: () => Relay | undefined,
  ) {
    this.#services = kube.watch(SERVICES, { namespace });
    this.#slices = kube.watch(ENDPOINT_SLICES, { namespace });
  }

  /** Asks the API server, so that a refusal is thrown and not waited out. */
  async list(): Promise<{ service: Service; pod?: string }[]> {
    const { kube, namespace } = this;
    const [all, slices] = await Promise.all([
      kube.list(SERVICES, { namespace }),
      kube.list(ENDPOINT_SLICES, { namespace }),
    ]);
    return all.map((service) => ({ service, pod: endpointOf(service, slices)?.pod }));
  }

  async cached(): Promise<Service[]> {
    await this.#services.synced;
    return this.#services.list();
  }

  /**
   * Through the relay, since a port-forward cannot pass on a half-close. A port-forward of its own still serves when
   * there is no relay, or that cannot reach the pod: it may listen only on loopback, or be behind a NetworkPolicy.
   */
  async dial(name: string, servicePort: number): Promise<Duplex> {
    const { namespace } = this;
    const link = await this.relay()
      ?.link()
      .catch(() => undefined);
    const { address, port, pod } = await this.#endpoint(name, servicePort);
    const key = `${address}:${port}`;
    if (link && !(performance.now() < (this.#detours.get(key) ?? 0))) {
      try {
        return await link.open(key);
      } catch (error) {
        if (!pod) throw error;
        if (messageOf(error) === NO_ANSWER) this.#detours.set(key, performance.now() + DETOUR_MS);
      }
    }
    if (!pod) throw new Error(`${name} leads to no pod, and there is no relay`);
    return dialPod(this.kube.config, { namespace, name: pod }, port);
  }

  async #endpoint(name: string, port: number): Promise<Endpoint> {
    const find = (): Endpoint | undefined => {
      const service = this.#services.get({ namespace: this.namespace, name });
      return service && endpointOf(service, this.#slices.list(), port);
    };
    const wakeOn = (wake: () => void): (() => void) => this.#slices.onChange(wake);
    const found = await waitFor(find, { intervalMs: 200, timeoutMs: POD_WAIT_MS, wakeOn });
    if (!found) throw new Error(`${name} has no ready pod; \`kubectl devenv status\` says why`);
    return found;
  }
}
