// Where things are inside the rig's namespaces.
import { join } from "node:path";

export const inRepository = (...parts: string[]) => join(import.meta.dirname, "../../..", ...parts);

/** In memory, and gone with the rig. */
export const inRig = (...parts: string[]) => join("/run/rig", ...parts);

export const HOME_ADDRESS = "172.18.0.2";
export const SECOND_HOME_ADDRESS = "172.18.0.3";
export const API_PORT = 6443;
export const NAMESPACE = "crossplane-system";

export const HOST_RANGE = "198.18.0.0/16";
export const hostAddress = (index: number) => `198.18.${1 + (index >> 8)}.${index & 255}`;

export const POD_RANGE = "10.128.0.0/10";
export const podRange = (index: number) => `10.${128 + (index >> 8)}.${index & 255}.0/24`;
