export interface AddressSources {
  /** By the Node, as the provider last saw it. */
  readonly published?: string;
  /** By the kubelet, when the pod started. */
  readonly atStart: string;
  readonly inUse?: string;
  /** Those that the node really has. */
  readonly own: readonly string[];
}

/**
 * A node that returns with a new address is for a while known by its old one, which another node may have by now.
 * Putting that on the link would cut this node off from the other.
 */
export const nodeAddress = ({ published, atStart, inUse, own }: AddressSources): string | undefined =>
  [published, inUse, atStart].find((address) => address && own.includes(address)) ?? inUse;
