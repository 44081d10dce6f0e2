/** Pure: rebuilds a record that was lost or cannot be read, from the NodeJoin, the Node and the host. */
import { AGENT_PORT } from "../../../api/agent.ts";
import { splitHostPort } from "../../../api/host-port.ts";
import { publishedPort } from "../../../host/container.ts";
import { sameMachine, type Login } from "../../../host/login.ts";
import { isHome } from "../../../kube/resources.ts";
import { contains } from "../../../mesh/ranges.ts";
import { hopOf } from "../access/login.ts";
import { internalAddress } from "../cluster/facts.ts";
import type { Situation } from "../situation.ts";
import type { NodeRecord } from "./records.ts";

/** The host that the status names, with the keys that were pinned for it. It has no credentials. */
export function loginInStatus({ resource, parameters: { ssh }, settings }: Situation): Login | undefined {
  const { host, hostKey, jumpHostKey } = resource.status?.atProvider ?? {};
  if (!host) return undefined;
  const jump = ssh.jump && { ...hopOf(ssh.jump.host, ssh.jump), pinnedKey: jumpHostKey };
  return { ...hopOf(host, ssh), pinnedKey: hostKey, jump, allowedRanges: settings.allowedHostRanges };
}

/** The login of the host that the node is on, which is not the one asked for if the spec has changed since. */
function formerLogin(situation: Situation): Login | undefined {
  const { login, host } = situation;
  const former = loginInStatus(situation);
  if (!former || !login || host?.facts.container || sameMachine(login, former)) return login ?? former;
  // A password in the Secret may be the new host's, which the old one must not learn.
  const { password, sudoPassword, ...credentials } = login.credentials;
  return { ...former, credentials, jump: login.jump, hostKeys: [] };
}

export function recoveredRecord(situation: Situation): NodeRecord | undefined {
  const { name, record, recordBelongsTo, foreignNode, resource, host, others, settings } = situation;
  if (record?.place || recordBelongsTo) return undefined;
  if (foreignNode && isHome(foreignNode)) return undefined;
  const status = resource.status?.atProvider ?? {};
  const container = host?.facts.container;
  // The container's name holds the node's name and the cluster's id, so it proves whose Node this is.
  const address = status.address ?? (container && internalAddress(foreignNode));
  const login = formerLogin(situation);
  if (!address || !login || others.some(({ place }) => place?.address === address)) return undefined;

  const stated = splitHostPort(status.endpoint ?? "");
  const port = (container && publishedPort(container)) ?? stated?.port ?? AGENT_PORT;
  const endpointAddress = stated?.host ?? (container && host.tunnelAddress);
  const ranges = [settings.tunnelRange, ...situation.publishedRanges];
  return {
    format: 1,
    name,
    login,
    place: { address, tunnelRange: ranges.find((range) => contains(range, address)) ?? settings.tunnelRange, port },
    publicKey: status.publicKey ?? host?.facts.report?.publicKey,
    endpoint: endpointAddress ? { address: endpointAddress, port } : undefined,
    overSsh: status.path === "SSH" || undefined,
  };
}
