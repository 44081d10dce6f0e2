import { conditionOf, type Node } from "../../kube/resources.ts";
import type { Records } from "./records.ts";

const heartbeatOf = (node: Node | undefined): string | undefined =>
  conditionOf(node, "Ready")?.lastHeartbeatTime ?? undefined;

/**
 * Lets one working node at a time take a new agent or kubelet. A bad one then stops at the first. The turn is kept in
 * that node's record, because a restarted provider must not give it to a second.
 */
export class Rollout {
  private readonly waiting = new Map<string, () => void>();

  constructor(private readonly records: Pick<Records, "get" | "list" | "save">) {}

  /** If the answer is no, `retry` is called when it may have become yes. */
  async mayUpgrade(name: string, retry: () => void, node?: Node): Promise<boolean> {
    const record = this.records.get(name);
    if (this.records.list().some((other) => other.upgrading && other.name !== name)) {
      this.waiting.set(name, retry);
      return false;
    }
    if (record) await this.records.save({ ...record, upgrading: true, heartbeatBeforeUpgrade: heartbeatOf(node) });
    return true;
  }

  /** Until the new kubelet has reported, a Node is Ready only on the old one's word. */
  awaitsKubelet(name: string, node: Node | undefined): boolean {
    const before = this.records.get(name)?.heartbeatBeforeUpgrade;
    return before !== undefined && before === heartbeatOf(node);
  }

  async finished(name: string): Promise<void> {
    const record = this.records.get(name);
    if (!record?.upgrading) return;
    const retries = [...this.waiting.values()];
    this.waiting.clear();
    const saved = this.records.save({ ...record, upgrading: undefined, heartbeatBeforeUpgrade: undefined });
    for (const retry of retries) retry();
    await saved;
  }
}
