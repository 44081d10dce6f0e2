/** The defaults that `--help` shows. This file imports nothing, so that every command starts quickly. */

export const DEFAULT_REGISTRY_IMAGE = "registry:3";
export const DEFAULT_CROSSPLANE_NAMESPACE = "crossplane-system";
export const DEFAULT_CROSSPLANE_VERSION = "2.4.3";
