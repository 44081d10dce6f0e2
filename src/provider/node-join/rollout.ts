import type { Records } from "./records.ts";

/**
 * Lets one working node at a time take a new agent or kubelet. A bad one then stops at the first. The turn is kept in
 * that node's record, because a restarted provider must not give it to a second.
 */
export class Rollout {
  private readonly waiting = new Map<string, () => void>();

  constructor(private readonly records: Pick<Records, "get" | "list" | "save">) {}

  /** If the answer is no, `retry` is called when it may have become yes. */
  async mayUpgrade(name: string, retry: () => void): Promise<boolean> {
    const record = this.records.get(name);
    if (this.records.list().some((other) => other.upgrading && other.name !== name)) {
      this.waiting.set(name, retry);
      return false;
    }
    if (record) await this.records.save({ ...record, upgrading: true });
    return true;
  }

  async finished(name: string): Promise<void> {
    const record = this.records.get(name);
    if (!record?.upgrading) return;
    const retries = [...this.waiting.values()];
    this.waiting.clear();
    const saved = this.records.save({ ...record, upgrading: undefined });
    for (const retry of retries) retry();
    await saved;
  }
}
