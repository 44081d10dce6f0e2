import { once } from "node:events";
import { get } from "node:http";
import { connect } from "node:net";
import { succeeds } from "../mesh/run.ts";
import { CONTAINERD_SOCKET } from "./paths.ts";

const ANSWER_MS = 5000;

export const kubeletAnswers = (): Promise<boolean> =>
  new Promise((resolve) => {
    get("http://127.0.0.1:10248/healthz", { signal: AbortSignal.timeout(ANSWER_MS) }, (response) =>
      resolve(response.resume().statusCode === 200),
    ).on("error", () => resolve(false));
  });

/** A gRPC server speaks first, so this costs no process. */
export function containerdAnswers(): Promise<boolean> {
  const socket = connect(CONTAINERD_SOCKET).on("error", () => undefined);
  return succeeds(once(socket, "data", { signal: AbortSignal.timeout(ANSWER_MS) })).finally(() => socket.destroy());
}
