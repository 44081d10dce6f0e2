// npm run bench [-- [--json] [--attach] NAME...]. docs/performance.md says what each figure means.
import { parseArgs } from "node:util";
import { execa } from "execa";
import { installInto } from "../e2e/support/install.ts";
import { down, LabError, step, up } from "../lab/index.ts";
import type { Figures } from "./measure.ts";

const inLab = () => import("./lab/index.ts");

const WITHOUT_LAB: Record<string, () => Promise<Figures>> = {
  function: async () => (await import("./function/bench.ts")).functionBench(),
  render: async () => (await import("./render.ts")).renderBench(),
  fleet: async () => (await import("./fleet/bench.ts")).fleetBench(),
  hanging: async () => (await import("./fleet/bench.ts")).hangingBench(),
  memory: async () => (await import("./fleet/bench.ts")).memoryBench(0),
  churn: async () => (await import("./fleet/bench.ts")).memoryBench(60),
};
const WITH_LAB: Record<string, () => Promise<Figures>> = {
  // First, while our pods have done nothing else.
  footprint: async () => (await inLab()).footprintBench(),
  join: async () => (await inLab()).joinBench(),
  tunnel: async () => (await inLab()).tunnelBench(),
  edit: async () => (await inLab()).projectBench(),
  swap: async () => (await inLab()).workbenchBench(),
  move: async () => (await inLab()).moveBench(),
  distance: async () => (await inLab()).distanceBench(),
  rest: async () => (await inLab()).restBench(),
  join10: async () => (await inLab()).join10Bench(),
  previews: async () => (await inLab()).previewsBench(),
};
const USUAL = ["function", "render", "footprint", "join", "tunnel", "edit", "swap", "move", "join10"];
/** The figures that another benchmark measures too. */
const PART_OF: Record<string, string> = { laptop: "footprint", up: "edit", relay: "swap", move10x: "move" };

function readArguments() {
  const known = Object.keys({ ...WITHOUT_LAB, ...WITH_LAB });
  try {
    const flag = { type: "boolean" } as const;
    const { values, ...given } = parseArgs({ options: { json: flag, attach: flag }, allowPositionals: true });
    const positionals = given.positionals.map((name) => PART_OF[name] ?? name);
    const unknown = positionals.find((name) => !known.includes(name));
    if (unknown) throw new Error(`There is no benchmark ${unknown}`);
    return { ...values, names: positionals.length > 0 ? positionals : USUAL };
  } catch (error) {
    throw new LabError(
      `${(error as Error).message}\nUsage: npm run bench -- [--json] [--attach] [${known.join("|")}]...`,
    );
  }
}

async function measure(benchmarks: Record<string, () => Promise<Figures>>, names: string[], figures: Figures) {
  for (const [name, run] of Object.entries(benchmarks)) {
    if (names.includes(name)) Object.assign(figures, await step(`Measuring ${name}`, run));
  }
}

function print(figures: Figures, json?: boolean) {
  const rounded = (value: number) => Number(value.toPrecision(3));
  const rows = Object.entries(figures).map(([name, { ours, baseline, ratio, unit }]) => [
    name,
    { ours: rounded(ours), baseline: rounded(baseline), ratio: rounded(ratio), unit },
  ]);
  if (json) console.log(JSON.stringify(Object.fromEntries(rows), null, 2));
  else console.table(Object.fromEntries(rows));
}

try {
  const { json, attach, names } = readArguments();
  const figures: Figures = {};
  try {
    await execa("npm", ["run", "--silent", "build"], { stderr: "inherit" });
    await measure(WITHOUT_LAB, names, figures);
    if (names.some((name) => Object.hasOwn(WITH_LAB, name))) {
      if (!attach) await installInto(await up({ hosts: 0 }), [], process.stderr);
      await measure(WITH_LAB, names, figures);
      await (await inLab()).detach();
      if (!attach) await down();
    }
  } finally {
    // What was measured before a failure is not lost.
    print(figures, json);
  }
} catch (error) {
  console.error(error instanceof LabError ? error.message : error);
  process.exit(1);
}
