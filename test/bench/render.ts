// `kubectl devenv render` from start to exit, against a Node.js that does nothing.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { stringify } from "yaml";
import { API_VERSION, CLAIM_KIND } from "../../src/api/environment.ts";
import { specOf, USUAL } from "./function/claim.ts";
import { figure, inTurn, seconds, type Figures } from "./measure.ts";

const CLI = join(import.meta.dirname, "../../dist/kubectl-devenv.js");
const ROUNDS = 15;

// With no environment, because NODE_OPTIONS or NODE_EXTRA_CA_CERTS would slow the baseline and flatter the ratio.
const node = (...args: string[]) => promisify(execFile)(process.execPath, args, { env: {} });

const timed = (args: string[]) => async () => 1000 * (await seconds(() => node(...args)));

export async function renderBench(): Promise<Figures> {
  const directory = await mkdtemp(join(tmpdir(), "devenv-bench-"));
  try {
    const file = join(directory, "claim.yaml");
    const claim = { apiVersion: API_VERSION, kind: CLAIM_KIND, metadata: { name: "shop" }, spec: specOf(USUAL) };
    await writeFile(file, stringify(claim));
    const render = [CLI, "render", file];
    assert.equal((await node(...render)).stdout.match(/^kind: (Deployment|Job)$/gm)?.length, USUAL.workloads);
    const ms = await inTurn({ render: timed(render), node: timed(["-e", "0"]) }, ROUNDS);
    return { render: figure(ms.render, ms.node, "ms") };
  } finally {
    await rm(directory, { recursive: true });
  }
}
