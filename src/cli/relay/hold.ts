/** The Lease that says whose relay it is. The provider deletes one that is not renewed. */
import { hostname, userInfo } from "node:os";
import { Fault } from "../../api/fault.ts";
import { RELAY_LABEL, RELAY_LEASE_SECONDS } from "../../api/relay.ts";
import { hasCode, type Key, type Kube } from "../../kube/client.ts";
import { type Lease, LEASES } from "../../kube/resources.ts";
import { renewal } from "../cluster/lease.ts";
import { printable } from "../output.ts";
import { isAlive } from "./runs.ts";

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // In a container, a user may have no name.
    return String(process.getuid?.());
  }
}

export const RENEW_MS = 5000;
export const HOLDER = `${userName()}@${hostname()}`;
const IDENTITY = `${HOLDER}, process ${process.pid}`;

/** Whether the holder is a command of this user and machine that has been killed, or is this one. */
function isOursToTake(identity = ""): boolean {
  const [holder, pid] = identity.split(", process ");
  return identity === IDENTITY || (holder === HOLDER && !isAlive(Number(pid)));
}

/** `what` names the thing that only one command may run. */
export async function takeLease(kube: Kube, key: Key, what: string): Promise<Lease> {
  const spec = { holderIdentity: IDENTITY, leaseDurationSeconds: RELAY_LEASE_SECONDS, ...renewal() };
  try {
    return await kube.create(LEASES, { metadata: { ...key, labels: { [RELAY_LABEL]: "true" } }, spec });
  } catch (error) {
    if (!hasCode(error, 409)) throw error;
  }
  const other = await kube.get(LEASES, key);
  if (other && !isOursToTake(other.spec?.holderIdentity)) {
    throw new Fault({
      reason: "AlreadyRun",
      problem: printable(`${what} is being run by ${other.spec?.holderIdentity}`),
      remedy: `ask them to end that command. If it is gone, this passes in ${RELAY_LEASE_SECONDS} s`,
    });
  }
  if (other) await kube.delete(LEASES, key, { uid: other.metadata.uid });
  return takeLease(kube, key, what);
}

/** False if the Lease has expired, or is someone else's by now. */
export async function renewLease(kube: Kube, { metadata }: Lease): Promise<boolean> {
  try {
    await kube.patch(LEASES, metadata, { metadata: { uid: metadata.uid }, spec: renewal() });
    return true;
  } catch (error) {
    if (hasCode(error, 404, 409, 422)) return false;
    throw error;
  }
}
