/** A lock between commands, on any machine. */
import { waitFor } from "../../async/wait.ts";
import { hasCode, type Key, type Kube } from "../../kube/client.ts";
import { type Lease, LEASES } from "../../kube/resources.ts";
import { say } from "../output.ts";

const RENEW_MS = 3000;
const EXPIRY_MS = 20_000;

/** A Lease takes its times in microseconds. */
export const renewal = (): Lease["spec"] => ({ renewTime: new Date().toISOString().replace("Z", "000Z") });

/** Runs `work` while no other command holds this Lease. One that was killed loses it after a while. */
export async function exclusively<T>(kube: Kube, key: Key, work: () => Promise<T>): Promise<T> {
  // Timed by our own clock, since the holder's may differ.
  let seen: { version?: string; at: number } | undefined;

  async function take(): Promise<Lease | undefined> {
    try {
      return await kube.create(LEASES, { metadata: key, spec: renewal() });
    } catch (error) {
      if (!hasCode(error, 409)) throw error;
    }
    const { resourceVersion: version, uid } = (await kube.get(LEASES, key))?.metadata ?? {};
    if (!seen) say(`Waiting for another command to finish with ${key.name}`);
    if (!seen || seen.version !== version) seen = { version, at: performance.now() };
    else if (uid && performance.now() - seen.at > EXPIRY_MS) await kube.delete(LEASES, key, { uid });
    return undefined;
  }

  const uid = (await waitFor(take, { intervalMs: 500 }))?.metadata.uid;
  const renew = (): void => void kube.patch(LEASES, key, { metadata: { uid }, spec: renewal() }).catch(() => undefined);
  const timer = setInterval(renew, RENEW_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    await kube.delete(LEASES, key, { uid }).catch(() => undefined);
  }
}
