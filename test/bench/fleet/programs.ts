// Starts the rig's programs. None is stopped by hand: they end with the rig's PID namespace.
import { spawn } from "node:child_process";
import { openSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { imageSettings } from "../image-settings.ts";
import { inRepository, inRig } from "./layout.ts";

const logOf = (name: string) => inRig(`${name}.log`);
export const lastLines = (name: string) => readFileSync(logOf(name), "utf8").split("\n").slice(-12).join("\n");

/** Gives its process id. A program that ends fails the rig. */
export function start(name: string, [program, ...args]: string[], env: NodeJS.ProcessEnv = {}) {
  const log = openSync(logOf(name), "a");
  const child = spawn(program!, args, { env: { PATH: process.env.PATH, ...env }, stdio: ["ignore", log, log] });
  child.on("exit", () => {
    throw new Error(`${name} has ended:\n${lastLines(name)}`);
  });
  return child.pid!;
}

/** Runs a built bundle with the flags and the environment that its image gives it. */
export function startBuilt(name: "provider" | "gateway", env: NodeJS.ProcessEnv, args: string[] = []) {
  const { flags, env: own } = imageSettings(name);
  return start(name, ["node", ...flags, inRepository("dist", `${name}.js`), ...args], { ...own, ...env });
}

export async function until(what: string, holds: () => boolean | Promise<boolean>, timeoutSeconds = 120) {
  const deadline = performance.now() + timeoutSeconds * 1000;
  while (!(await holds())) {
    if (performance.now() > deadline) throw new Error(`Waited ${timeoutSeconds} s in vain for ${what}`);
    await sleep(20);
  }
}
