/** The script `devenv-ctl` has these paths too. STATE_DIR is on the node's volume; RUN_DIR is a tmpfs. */
export const STATE_DIR = "/var/lib/devenv";
export const RUN_DIR = "/run/devenv";

export const CONFIG_FILE = `${STATE_DIR}/config.json`;
export const KEY_FILE = `${STATE_DIR}/wireguard.key`;
export const POD_RANGE_FILE = `${STATE_DIR}/pod-range`;
export const BINARY_DIR = `${STATE_DIR}/bin`;

/** On the volume that outlasts the node. The scripts in src/host/scripts know its name too. */
export const KEPT_FILE = "/devenv-data/.kept.json";

export const REPORT_FILE = `${RUN_DIR}/report.json`;
/** Tells the node to register. It holds a token for k3s, a certificate for a kubelet, or nothing if that has one. */
export const CREDENTIAL_FILE = `${RUN_DIR}/credential`;
export const REQUESTED_KEY_FILE = `${RUN_DIR}/requested.key`;
/** The entrypoint creates this file when it begins to stop the pods. */
export const STOPPING_FILE = `${RUN_DIR}/stopping`;
export const IMAGES_FILE = `${RUN_DIR}/first-images`;
export const CA_FILE = `${RUN_DIR}/ca.crt`;
export const KUBELET_CONFIG_FILE = `${RUN_DIR}/kubelet.json`;
export const KUBECONFIG_FILE = `${RUN_DIR}/kubeconfig`;
export const RESOLV_FILE = `${RUN_DIR}/resolv.conf`;

export const CERTIFICATE_FILE = "/var/lib/kubelet/pki/kubelet-client-current.pem";
export const CONTAINERD_CONFIG_FILE = `${RUN_DIR}/containerd.toml`;
export { CONTAINERD_SOCKET } from "../api/agent.ts";
export const MIRRORS_DIR = `${RUN_DIR}/registries`;
export const CNI_CONFIG_DIR = "/etc/cni/net.d";
export const CONTAINER_LOGS_DIR = "/var/log/containers";
