// What every benchmark gives back, and how two things are compared fairly.
import { readFileSync } from "node:fs";

export interface Figure {
  ours: number;
  /** What it is compared with. Where that is a fixed limit, the limit. */
  baseline: number;
  ratio: number;
  unit: string;
}
export type Figures = Record<string, Figure>;

/** Fewer are for tuning, not for figures. */
export const RUNS = Number(process.env.BENCH_RUNS) || 5;

export const figure = (ours: number, baseline: number, unit: string): Figure => ({
  ours,
  baseline,
  ratio: ours === 0 ? 0 : ours / baseline,
  unit,
});

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)]! + sorted[Math.floor(sorted.length / 2)]!) / 2;
}

/** Standard output is for the results alone. */
export const note = (text: string) => console.error(`  ${text}`);

export async function seconds(work: () => Promise<unknown>) {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

/** Runs the contenders in turn, each round starting with the next, and gives the median of each. */
export async function inTurn<Name extends string>(contenders: Record<Name, () => Promise<number>>, runs = RUNS) {
  const entries = Object.entries<() => Promise<number>>(contenders).map(([name, run]) => ({
    name,
    run,
    values: [] as number[],
  }));
  for (let round = 0; round < runs; round++) {
    for (const index of entries.keys()) {
      const { run, values } = entries[(round + index) % entries.length]!;
      values.push(await run());
    }
  }
  for (const { name, values } of entries) note(`${name}: ${values.map((value) => value.toPrecision(3)).join(" ")}`);
  return Object.fromEntries(entries.map(({ name, values }) => [name, median(values)])) as Record<Name, number>;
}

export const residentMiB = (pid: number) =>
  Number(/^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1]) / 1024;

/** User and system time, with that of the children it has waited for. /proc counts in hundredths. */
export function processorSeconds(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]!.split(" ");
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) / 100;
}
