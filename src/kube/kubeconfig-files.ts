import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

/** Where kubectl looks. */
export const kubeconfigPlaces = (): string[] =>
  (process.env.KUBECONFIG || join(homedir(), ".kube", "config")).split(delimiter);

export const kubeconfigFiles = (): string[] =>
  kubeconfigPlaces().filter((file) => existsSync(file) && statSync(file).size > 0);
