import type { Login } from "../../host/login.ts";
import type { Kube } from "../../kube/client.ts";
import { secretData, SECRETS, secretText } from "../../kube/resources.ts";
import type { Endpoint } from "../../mesh/plan.ts";

const RECORD_LABEL = "nodejoin.crossplane.io/record";
const NAME_PREFIX = "devenv-node-";
const RECORD_KEY = "record.json";
export const FIELD_MANAGER = "provider-nodejoin";

export interface Place {
  readonly address: string;
  readonly tunnelRange: string;
  /** The UDP port on the host. */
  readonly port: number;
}

/** What the provider keeps of a node, apart from its NodeJoin and its namespace, which may go first. */
export interface NodeRecord {
  readonly format: 1;
  readonly name: string;
  /** The NodeJoin. An orphaned node has none. */
  readonly owner?: string;
  /** The last login that worked, with the host keys that were seen. */
  readonly login: Login;
  /** Recorded before anything but Docker is put on the host. */
  readonly place?: Place;
  readonly publicKey?: string;
  readonly endpoint?: Endpoint;
  readonly environment?: string;
  readonly engine?: boolean;
  readonly mtu?: number;
  /** UDP does not get through, so the gateways hold the login too. */
  readonly overSsh?: boolean;
  /** It has the turn to take a new agent or kubelet. */
  readonly upgrading?: boolean;
  readonly heartbeatBeforeUpgrade?: string;
  /** When, by its host's clock, the agent made the last repair of its own that has been announced. */
  readonly announcedRepairAt?: number;
  /** It has been drained and cut off, and only its host remains to be cleaned. */
  readonly leaving?: boolean;
  /** Its host has been cleaned or given up, and may no longer take its key. */
  readonly cleaned?: boolean;
}

/** One Secret for each node. Only the leader writes, so memory is the truth and addresses can be given out from it. */
export class Records {
  private readonly records = new Map<string, NodeRecord>();
  private readonly stored = new Map<string, string>();

  constructor(
    private readonly kube: Kube,
    private readonly namespace: string,
    private readonly onChange: () => void,
  ) {}

  async start(signal: AbortSignal): Promise<void> {
    const secrets = this.kube.watch(SECRETS, { namespace: this.namespace, labelSelector: RECORD_LABEL });
    signal.addEventListener("abort", () => secrets.stop());
    await secrets.synced;
    // A Secret that is deleted by hand is written again by its node's next pass.
    secrets.onChange((next, previous) => {
      if (!next) this.stored.delete(previous?.metadata.name.slice(NAME_PREFIX.length) ?? "");
    });
    for (const secret of secrets.list()) {
      const text = secretText(secret, RECORD_KEY) ?? "";
      const record = JSON.parse(text) as NodeRecord;
      if (record.format !== 1) throw new Error(`The Secret ${secret.metadata.name} was written by a newer release`);
      this.records.set(record.name, record);
      this.stored.set(record.name, text);
    }
  }

  get(name: string): NodeRecord | undefined {
    return this.records.get(name);
  }

  list(): NodeRecord[] {
    return [...this.records.values()];
  }

  /** Others see the record as soon as this is called. */
  async save(record: NodeRecord): Promise<void> {
    const text = JSON.stringify(record);
    this.records.set(record.name, record);
    if (text === this.stored.get(record.name)) return;
    this.onChange();
    const metadata = { ...this.keyOf(record.name), labels: { [RECORD_LABEL]: "true" } };
    await this.kube.apply(
      SECRETS,
      { metadata, data: secretData({ [RECORD_KEY]: text }) },
      { fieldManager: FIELD_MANAGER },
    );
    this.stored.set(record.name, text);
  }

  async remove(name: string): Promise<void> {
    await this.kube.delete(SECRETS, this.keyOf(name));
    this.records.delete(name);
    this.stored.delete(name);
    this.onChange();
  }

  private keyOf(name: string): { name: string; namespace: string } {
    return { name: NAME_PREFIX + name, namespace: this.namespace };
  }
}
