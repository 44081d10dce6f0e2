// The first process of the rig's namespaces. It plays one scenario, prints the outcome, and takes all else with it.
import { joins } from "./joins.ts";
import { memory } from "./memory.ts";

const scenarios = { joins, memory };
export type Scenarios = typeof scenarios;

if (process.pid !== 1) throw new Error("The rig runs only in namespaces of its own: use `play` of rig.ts");
// The first process of a namespace ignores a signal that it does not handle.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

const [name, options] = process.argv.slice(2) as [keyof Scenarios, string];
const outcome = await scenarios[name](JSON.parse(options) as never);
process.stdout.write(JSON.stringify(outcome), () => process.exit(0));
