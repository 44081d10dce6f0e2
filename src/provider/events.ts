import { randomBytes } from "node:crypto";
import type { Logger } from "pino";
import { hasCode, ignoreNotFound, type Key, type Kube, type KubeObject } from "../kube/client.ts";
import { EVENTS, referenceTo } from "../kube/resources.ts";
import { CLAIMS } from "./resources.ts";

const LONGEST_MESSAGE = 1024;
const REMEMBERED_SERIES = 2000;

/** How often a lasting problem is posted again. Events expire after an hour. */
export const REMINDER_MS = 10 * 60_000;

export interface Notice {
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly message: string;
  /** The Event is skipped if the same one was posted less than this long ago. */
  readonly quietMs?: number;
}

interface Series {
  readonly key: Key;
  readonly count: number;
  readonly postedAt: number;
}

/** Posts Events in the background, in order for each object. A failure to post is only logged. */
export class Recorder {
  readonly #series = new Map<string, Series>();
  readonly #queues = new Map<string, Promise<void>>();

  constructor(
    private readonly kube: Kube,
    private readonly log: Logger,
  ) {}

  post(object: KubeObject, notice: Notice): void {
    this.#enqueue(`${object.kind} ${object.metadata.name}`, () => this.#write(object, notice));
  }

  postOnClaim(key: Key, notice: Notice, { evenIfGone = false } = {}): void {
    this.#enqueue(`${CLAIMS.kind} ${key.namespace}/${key.name}`, async () => {
      // `kubectl describe` finds an object's Events by its UID.
      const claim = await this.kube.get(CLAIMS, key);
      const { apiVersion, kind } = CLAIMS;
      const metadata = { name: key.name, namespace: key.namespace };
      if (claim || evenIfGone) await this.#write(claim ?? { apiVersion, kind, metadata }, notice);
    });
  }

  async flushed(): Promise<void> {
    await Promise.all(this.#queues.values());
  }

  #enqueue(subject: string, write: () => Promise<void>): void {
    const queue: Promise<void> = (this.#queues.get(subject) ?? Promise.resolve())
      .then(write)
      .catch((error: unknown) => {
        // A namespace that is being deleted takes no new events.
        const expected = hasCode(error, 403) && error.message.includes("being terminated");
        this.log[expected ? "debug" : "warn"]({ err: error, subject }, "Cannot post an event");
      })
      .finally(() => this.#queues.get(subject) === queue && this.#queues.delete(subject));
    this.#queues.set(subject, queue);
  }

  async #write(object: KubeObject, { type, reason, message, quietMs = 0 }: Notice): Promise<void> {
    const id = JSON.stringify([object.metadata.uid, type, reason, message]);
    const earlier = this.#series.get(id);
    if (earlier && Date.now() - earlier.postedAt < quietMs) return;

    const now = new Date().toISOString();
    const count = (earlier?.count ?? 0) + 1;
    const key = earlier?.key ?? {
      namespace: object.metadata.namespace ?? "default",
      name: `${object.metadata.name.slice(0, 200).replace(/[.-]+$/, "")}.${randomBytes(8).toString("hex")}`,
    };
    const event = {
      metadata: key,
      involvedObject: { ...referenceTo(object), namespace: object.metadata.namespace },
      source: { component: "provider-nodejoin" },
      type,
      reason,
      message: message.slice(0, LONGEST_MESSAGE),
      count,
      firstTimestamp: now,
      lastTimestamp: now,
    };
    // An earlier Event of the series may have expired.
    const updated =
      earlier && (await this.kube.patch(EVENTS, key, { count, lastTimestamp: now }).catch(ignoreNotFound));
    if (!updated) await this.kube.create(EVENTS, event);

    this.#series.delete(id);
    this.#series.set(id, { key, count, postedAt: Date.now() });
    const [oldest] = this.#series.keys();
    if (oldest && this.#series.size > REMEMBERED_SERIES) this.#series.delete(oldest);
  }
}
