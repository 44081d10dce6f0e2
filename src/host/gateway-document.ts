import type { MeshPlan } from "../mesh/plan.ts";
import type { SshCarrier } from "./login.ts";

/** What the provider writes to the peers Secret. */
export interface GatewayDocument {
  readonly format: 1;
  readonly plan: Omit<MeshPlan, "address">;
  /** By node name. Only for hosts that UDP does not reach. */
  readonly carriers: Readonly<Record<string, SshCarrier>>;
  /** Home nodes for which the ConfigMap of gateway reports has no entry. */
  readonly unheard: readonly string[];
}
