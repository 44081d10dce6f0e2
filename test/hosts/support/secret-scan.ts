// Collects what anyone near the product can read, and looks for secrets in it.
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "../../../src/kube/client.ts";
import { lab } from "../../e2e/support/cluster.ts";
import { inMachine } from "../../lab/machine/machine.ts";

/** The text itself, and what base64 makes of it at each of the three offsets that it may have in a larger text. */
function spellings(secret: string) {
  const encoded = [0, 1, 2].map((offset) => Buffer.from(" ".repeat(offset) + secret).toString("base64"));
  return [secret, ...encoded.map((text) => text.slice(4, -4))];
}

export const holds = (text: string, secret: string) => spellings(secret).some((each) => text.includes(each));

/** Any one line gives a key away. The first two are much alike in all keys, and the last may be short. */
export const linesOfKey = (privateKey: string) => privateKey.trim().split("\n").slice(2, -2);

/** Repeats some work in the background. The result stops it. */
function repeat(work: () => unknown, pauseMs: number) {
  let stopped = false;
  const loop = (async () => {
    while (!stopped) {
      await work();
      await sleep(pauseMs);
    }
  })();
  return () => {
    stopped = true;
    return loop;
  };
}

/** Samples the command lines of all processes on a machine, those in its containers too. */
export function sampleCommandLines(machine: string) {
  const proc = `/proc/${Number(readFileSync(inMachine(machine, "pid"), "utf8"))}/root/proc`;
  const seen = new Set<string>();
  const stop = repeat(() => {
    for (const pid of readdirSync(proc).filter(Number)) {
      try {
        seen.add(readFileSync(`${proc}/${pid}/cmdline`, "utf8").replaceAll("\0", " "));
      } catch {
        // It has ended.
      }
    }
  }, 50);
  return { text: () => [...seen].join("\n"), stop };
}

/** Keeps every version of the objects at an API path. Each short watch goes on where the last one ended. */
export function recordVersions<T extends KubeObject>(path: string) {
  const versions: T[] = [];
  let from = "";
  const stop = repeat(async () => {
    const url = `${path}?watch=1&timeoutSeconds=5&resourceVersion=${from}`;
    const { stdout, failed } = await lab.kubectl(["get", "--raw", url], { reject: false });
    for (const line of failed ? [] : stdout.split("\n").filter(Boolean)) {
      const { type, object } = JSON.parse(line) as { type: string; object: T };
      from = type === "ERROR" ? "" : object.metadata.resourceVersion!;
      versions.push(object);
    }
  }, 100);
  return { versions, stop };
}

/** Prints every file under /var/log, each after its name. One may go while it runs. */
export const PRINT_LOGS = "find /var/log -type f -exec tail --verbose --lines=+1 {} + || true";
