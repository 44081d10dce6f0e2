import { API_VERSION, CLAIM_KIND, COMPOSITE_KIND } from "../api/environment.ts";
import { PROVIDER_API_VERSION } from "../api/managed.ts";
import { resource } from "./resources.ts";

/** Where our kinds are served. The provider and the CLI each add the type of the fields that they read. */
export const OWN_KINDS = {
  claims: resource<never>(API_VERSION, CLAIM_KIND, "devenvironments"),
  composites: resource<never>(API_VERSION, COMPOSITE_KIND, "xdevenvironments"),
  nodeJoins: resource<never>(PROVIDER_API_VERSION, "NodeJoin", "nodejoins"),
  placements: resource<never>(PROVIDER_API_VERSION, "EnginePlacement", "engineplacements"),
  podPlacements: resource<never>(PROVIDER_API_VERSION, "PodPlacement", "podplacements"),
  volumeMoves: resource<never>(PROVIDER_API_VERSION, "VolumeMove", "volumemoves"),
  providerConfigs: resource<never>(PROVIDER_API_VERSION, "ProviderConfig", "providerconfigs"),
};
