import { once } from "node:events";
import { existsSync } from "node:fs";
import { get } from "node:http";
import { connect } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { succeeds } from "../mesh/run.ts";
import { CONTAINERD_SOCKET } from "./paths.ts";

const ANSWER_MS = 5000;

export const kubeletAnswers = (): Promise<boolean> =>
  new Promise((resolve) => {
    get("http://127.0.0.1:10248/healthz", { signal: AbortSignal.timeout(ANSWER_MS) }, (response) =>
      resolve(response.resume().statusCode === 200),
    ).on("error", () => resolve(false));
  });

/** Waits for a containerd that has just been started, but not for long. */
export async function containerdListens(): Promise<void> {
  for (let attempt = 0; attempt < 250 && !existsSync(CONTAINERD_SOCKET); attempt++) await delay(20);
}

/** A gRPC server speaks first, so this costs no process. */
export function containerdAnswers(): Promise<boolean> {
  const socket = connect(CONTAINERD_SOCKET).on("error", () => undefined);
  return succeeds(once(socket, "data", { signal: AbortSignal.timeout(ANSWER_MS) })).finally(() => socket.destroy());
}
