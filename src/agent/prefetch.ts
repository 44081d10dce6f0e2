import { spawn } from "node:child_process";
import { readFile } from "node:fs/promises";
import { containerdListens } from "./health.ts";
import { CONTAINERD_SOCKET, MIRRORS_DIR } from "./paths.ts";

const PULL_MS = 10 * 60_000;

/**
 * Pulls what the node's first pods will need while the kubelet is still downloading and registering. containerd unpacks
 * a layer only once, whoever asks. A failure is left for the kubelet to meet and report.
 */
export async function prefetch(listFile: string): Promise<void> {
  const images = (await readFile(listFile, "utf8")).match(/\S+/g) ?? [];
  await containerdListens();
  const pull = [`--address=${CONTAINERD_SOCKET}`, "--namespace=k8s.io", "images", "pull", "--skip-metadata"];
  for (const image of images) {
    spawn("ctr", [...pull, `--hosts-dir=${MIRRORS_DIR}`, "--", image], { stdio: "ignore", timeout: PULL_MS }).on(
      "error",
      () => undefined,
    );
  }
}
