// run.ts SUITE [--then SUITE]... [--attach] [FILTER...]: starts a lab, installs the product, and runs the suites on it
// in turn, up to the first that fails. A suite is a project of vitest.config.ts, and other arguments go to vitest.
import { execa } from "execa";
import { attach, down, LabError, up } from "../lab/index.ts";
import { installInto } from "./support/install.ts";
import { shortenTimers } from "./support/timers.ts";

/** It starts from a bare cluster, and leaves this checkout installed. */
const INSTALLS_ITSELF = "upgrade";

/** It makes clusters of its own. */
const IGNORES_THE_CLUSTER = "kind";

const [first = "e2e", ...args] = process.argv.slice(2);
const attached = args.includes("--attach");
const isLaterSuite = (index: number) => args[index - 1] === "--then";
const later = args.filter((_, index) => isLaterSuite(index));
const forVitest = args.filter((arg, index) => !["--attach", "--then"].includes(arg) && !isLaterSuite(index));

const times: string[] = [];
async function timed<T>(name: string, work: () => Promise<T>) {
  const started = Date.now();
  const result = await work();
  times.push(`${name}: ${Math.round((Date.now() - started) / 1000)} s`);
  return result;
}

async function passes(lab: Parameters<typeof shortenTimers>[0], suite: string) {
  if (suite !== INSTALLS_ITSELF && suite !== IGNORES_THE_CLUSTER) await shortenTimers(lab);
  const vitest = ["run", "--project", suite, "--reporter", "verbose", ...forVitest];
  return !(await execa("vitest", vitest, { preferLocal: true, stdio: "inherit", reject: false })).failed;
}

try {
  if (args.at(-1) === "--then") throw new LabError("Give --then a suite, such as e2e.");
  if (later.includes(INSTALLS_ITSELF)) throw new LabError(`${INSTALLS_ITSELF} needs a bare lab, so it must be first.`);
  // Each test file brings its own hosts.
  const lab = attached ? await attach() : await timed("Starting the lab", () => up({ hosts: 0 }));
  const needsInstalling = first !== INSTALLS_ITSELF && [first, ...later].some((suite) => suite !== IGNORES_THE_CLUSTER);
  if (!attached && needsInstalling) await timed("Installing", () => installInto(lab));
  let passed = true;
  for (const suite of [first, ...later]) {
    if (passed) passed = await timed(suite, () => passes(lab, suite));
    else times.push(`${suite}: not run`);
  }
  if (!attached) await down();
  console.log(times.join("\n"));
  process.exit(passed ? 0 : 1);
} catch (error) {
  console.error(error instanceof LabError ? error.message : error);
  process.exit(1);
}
