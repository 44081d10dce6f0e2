/** What the provider stores about each node, in a Secret of its own. It outlasts the NodeJoin's namespace. */
import { EventEmitter } from "node:events";
import type { Logger } from "pino";
import * as z from "zod";
import { readJson } from "../../../api/json.ts";
import type { Login } from "../../../host/login.ts";
import type { Key, Kube } from "../../../kube/client.ts";
import { secretData, SECRETS, secretText } from "../../../kube/resources.ts";
import type { Endpoint } from "../../../mesh/plan.ts";
import { FIELD_MANAGER } from "../types.ts";

const RECORD_LABEL = "nodejoin.crossplane.io/record";
const NAME_PREFIX = "devenv-node-";
const RECORD_KEY = "record.json";

/** A node's place in the mesh. */
export interface Place {
  readonly address: string;
  readonly tunnelRange: string;
  /** The UDP port on the host. */
  readonly port: number;
}

/** An agent image and a version of the kubelet. */
export interface Software {
  /** The image's name on the host. */
  readonly image: string;
  /** The image's name in its registry, if that is known. */
  readonly reference?: string;
  readonly version: string;
}

/** A node's attempt at a release. The node holds the upgrade turn until this succeeds or has a `failure`. */
export interface Upgrade {
  readonly release: string;
  /** If the node was down already, a failure is no reason to keep the release from other nodes. */
  readonly wasUsable: boolean;
  /** A kube-proxy that was failing already does not count against the release. */
  readonly proxyWorked?: boolean;
  /** The last heartbeat of the old kubelet. */
  readonly heartbeat?: string;
  readonly failures: number;
  readonly failure?: string;
  /** The NodeJoin's reconcile request when it failed. A new request tries the upgrade again. */
  readonly request?: string;
}

export interface NodeRecord {
  readonly format: 1;
  readonly name: string;
  /** The NodeJoin. An orphaned node has none. */
  readonly owner?: string;
  readonly providerConfig?: string;
  /** The last login that worked, with the host keys that were seen. */
  readonly login: Login;
  /** An earlier login, whose key is still to be taken out of authorized_keys. */
  readonly replacedLogin?: Login;
  /** Recorded before anything but Docker is put on the host, so a node without one has nothing there to remove. */
  readonly place?: Place;
  readonly publicKey?: string;
  readonly endpoint?: Endpoint;
  readonly environment?: string;
  readonly engine?: boolean;
  readonly mtu?: number;
  /** UDP does not get through, so the gateways hold the login too. */
  readonly overSsh?: boolean;
  /** What has been seen to work on the node. */
  readonly software?: Software;
  readonly upgrade?: Upgrade;
  /** The time, by its host's clock, of the agent's last own repair that has been announced. */
  readonly announcedRepairAt?: number;
  /** The Node has been deleted and its peer is out of the mesh. Only its host remains to be cleaned. */
  readonly leaving?: boolean;
  /** Its host has been cleaned or abandoned, and its SSH key may already have been removed there. */
  readonly cleaned?: boolean;
}

const hop = {
  host: z.string(),
  port: z.int(),
  user: z.string(),
  credentials: z.object(),
  hostKeys: z.array(z.string()),
};

/** Checks only the parts of a record that could break the mesh for other nodes. */
const recordSchema = z.object({
  format: z.literal(1),
  name: z.string(),
  login: z.object({ ...hop, jump: z.object(hop).optional(), allowedRanges: z.array(z.string()) }),
  place: z.object({ address: z.ipv4(), tunnelRange: z.cidrv4(), port: z.int() }).optional(),
  publicKey: z.base64().length(44).optional(),
  endpoint: z.object({ address: z.union([z.ipv4(), z.ipv6()]), port: z.int() }).optional(),
});

/** The record of a node that stays in the mesh without a NodeJoin. It has credentials only if its tunnel needs them. */
export function orphaned({ owner, upgrade, replacedLogin, login, ...kept }: NodeRecord): NodeRecord {
  const bare = { ...login, credentials: {}, jump: login.jump && { ...login.jump, credentials: {} } };
  return { ...kept, login: kept.overSsh ? login : bare };
}

/** Only the leader writes records, so its memory is the truth, and addresses can be given out from it. */
export class Records extends EventEmitter<{ change: [] }> {
  private readonly records = new Map<string, NodeRecord>();
  /** The text of each Secret. */
  private readonly stored = new Map<string, string>();
  private readonly newer = new Set<string>();

  constructor(
    private readonly kube: Kube,
    private readonly namespace: string,
    private readonly log: Logger,
  ) {
    super();
  }

  async start(): Promise<void> {
    const secrets = this.kube.watch(SECRETS, { namespace: this.namespace, labelSelector: RECORD_LABEL });
    await secrets.synced;
    // A Secret that is deleted by hand is written again by its node's next pass.
    secrets.onChange((next, previous) => {
      if (!next) this.stored.delete(previous?.metadata.name.slice(NAME_PREFIX.length) ?? "");
    });
    for (const secret of secrets.list()) {
      const [name, text] = [secret.metadata.name.slice(NAME_PREFIX.length), secretText(secret, RECORD_KEY) ?? ""];
      if (readJson(recordSchema, text)?.name === name) {
        this.records.set(name, JSON.parse(text) as NodeRecord);
        this.stored.set(name, text);
      } else if (readJson(z.object({ format: z.number().gt(1) }), text)) this.newer.add(name);
      else this.log.warn({ secret: secret.metadata.name }, "Cannot read this record; its NodeJoin will rebuild it");
    }
  }

  get(name: string): NodeRecord | undefined {
    return this.records.get(name);
  }

  list(): NodeRecord[] {
    return [...this.records.values()];
  }

  /** Whether the node's record was written by a newer release, and so must be left alone. */
  isNewer(name: string): boolean {
    return this.newer.has(name);
  }

  /** Other nodes see the record as soon as this is called. */
  async save(record: NodeRecord): Promise<void> {
    const text = JSON.stringify(record);
    this.records.set(record.name, record);
    if (text === this.stored.get(record.name)) return;
    this.emit("change");
    const metadata = { ...this.keyOf(record.name), labels: { [RECORD_LABEL]: "true" } };
    const data = secretData({ [RECORD_KEY]: text });
    await this.kube.apply(SECRETS, { metadata, data }, { fieldManager: FIELD_MANAGER });
    this.stored.set(record.name, text);
  }

  async remove(name: string): Promise<void> {
    await this.kube.delete(SECRETS, this.keyOf(name));
    this.records.delete(name);
    this.stored.delete(name);
    this.emit("change");
  }

  private keyOf(name: string): Key {
    return { name: NAME_PREFIX + name, namespace: this.namespace };
  }
}
