/** The node's containerd: ours for a kubelet, or the one inside k3s. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, readFile, symlink } from "node:fs/promises";
import { connect } from "node:net";
import { dirname } from "node:path";
import { waitFor } from "../async/wait.ts";
import { succeeds } from "../mesh/run.ts";
import { CONTAINERD_SOCKET, IMAGES_FILE, MIRRORS_DIR } from "./paths.ts";

export const ANSWER_MS = 5000;
const PULL_MS = 10 * 60_000;

/** Waits up to five seconds for the socket of a containerd that has just been started. */
export const containerdListens = (): Promise<unknown> =>
  waitFor(() => existsSync(CONTAINERD_SOCKET), { intervalMs: 20, timeoutMs: ANSWER_MS });

/** A health check that needs no client: a gRPC server sends its HTTP/2 settings as soon as it is connected to. */
export function containerdAnswers(): Promise<boolean> {
  const socket = connect(CONTAINERD_SOCKET).on("error", () => undefined);
  return succeeds(once(socket, "data", { signal: AbortSignal.timeout(ANSWER_MS) })).finally(() => socket.destroy());
}

/** Links k3s's socket to the usual path, where `ctr`, and with it `kubectl devenv load`, looks on every node. */
export async function linkSocket(target: string): Promise<void> {
  await mkdir(dirname(CONTAINERD_SOCKET), { recursive: true });
  await symlink(target, CONTAINERD_SOCKET).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EEXIST") throw error;
  });
}

/**
 * Pulls what the node's first pods will need while the kubelet is still downloading and registering. containerd unpacks
 * a layer only once, whoever asks. Failures are ignored, because the kubelet pulls the image again and reports them.
 */
export async function pullFirstImages(): Promise<void> {
  const images = (await readFile(IMAGES_FILE, "utf8")).match(/\S+/g) ?? [];
  await containerdListens();
  const pull = [`--address=${CONTAINERD_SOCKET}`, "--namespace=k8s.io", "images", "pull", "--skip-metadata"];
  for (const image of images) {
    spawn("ctr", [...pull, `--hosts-dir=${MIRRORS_DIR}`, "--", image], { stdio: "ignore", timeout: PULL_MS }).on(
      "error",
      () => undefined,
    );
  }
}
