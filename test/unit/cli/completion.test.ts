import { Command } from "commander";
import { expect, it } from "vitest";
import { registerSmallCommands } from "../../../src/cli/commands.ts";
import { complete } from "../../../src/cli/completion.ts";
import { registerDataCommands } from "../../../src/cli/data/commands.ts";
import { registerRunCommands } from "../../../src/cli/run/commands.ts";
import { registerWorkloadCommands } from "../../../src/cli/workload/commands.ts";

const program = new Command();
for (const register of [registerSmallCommands, registerDataCommands, registerRunCommands, registerWorkloadCommands])
  register(program);

it.each([
  ["r", ["run", "restart", ":4"]],
  ["run ", ["api", "web", ":4"]],
  ["run -n other ", ["api-of-other", ":4"]],
  ["logs --namespace=other -f a", ["api-of-other", ":4"]],
  ["logs api ", ["web", ":4"]],
  ["data reset w", ["web", ":4"]],
  ["status ", ["shop", ":4"]],
  ["restart api ", [":4"]],
  ["run --re", ["--rewrite", ":4"]],
  ["env api -o ", ["dotenv", "shell", "json", ":4"]],
  ["run api -- ", [":0"]],
  ["import ", [":0"]],
])("completes `%s`", async (line, wanted) => {
  const lines = await complete(program, line.split(" "), async (kind, { namespace }) =>
    kind === "name" ? ["shop"] : namespace ? [`api-of-${namespace}`] : ["api", "web"],
  );
  expect(lines.map((each) => each.split("\t")[0])).toEqual(wanted);
});
