/**
 * Runs in a node's container just before that ends. It is a program of its own, so that it works when the agent has
 * crashed or hangs, and inside the container of an earlier release.
 */
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { log, logFailure } from "../log.ts";
import { CONTAINERD_SOCKET } from "../paths.ts";
import { connectRuntime } from "./cri.ts";
import { stopPods } from "./stop.ts";

const PAUSE_EVERY_MS = 500;

/** A running kubelet would start the containers again. It is paused and not killed, because killing k3s ends its containerd too. */
function pauseKubelet(): void {
  const ownMounts = readlinkSync("/proc/self/ns/mnt");
  for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    try {
      const isKubelet = /^(kubelet$|k3s)/.test(readFileSync(`/proc/${pid}/comm`, "utf8").trim());
      // A pod may run a program of the same name.
      if (isKubelet && readlinkSync(`/proc/${pid}/ns/mnt`) === ownMounts) process.kill(Number(pid), "SIGSTOP");
    } catch {
      // That process has just ended.
    }
  }
}

if (existsSync(CONTAINERD_SOCKET)) {
  log("stopping the pods");
  pauseKubelet();
  // Repeated, because the agent may be just about to start a new kubelet.
  setInterval(pauseKubelet, PAUSE_EVERY_MS);
  await stopPods(connectRuntime(CONTAINERD_SOCKET)).then(() => log("the pods have stopped"), logFailure);
}
process.exit(0);
