/** The checks that a join makes of a host. */
import { NODE_LABEL } from "../../host/container.ts";
import { Host } from "../../host/host.ts";
import { cautions, findings, type Needs } from "../../host/preflight.ts";
import type { Shell } from "../../host/shell.ts";
import type { Report } from "./report.ts";

const GIB = 1024 ** 3;

export async function checkHost(shell: Shell, needs: Omit<Needs, "nowSeconds">, results: Report): Promise<void> {
  // No node has this label, so the host is seen as a new node would see it.
  const facts = await new Host(shell, { label: `${NODE_LABEL}=-`, container: "" }).inspect("survey");
  const { survey, architecture, cpus, memoryBytes, docker, dockerVersion } = facts;
  results.passed("Login", "SSH works, and so does becoming root");
  const system = `${survey?.os[0] ?? facts.system}, kernel ${survey?.kernel}, ${architecture}`;
  results.passed("System", `${system}, ${cpus} cores, ${(memoryBytes / GIB).toFixed(1)} GiB`);
  const outlook = {
    running: dockerVersion,
    stopped: "stopped, so a join starts it",
    missing: "missing, so a join installs it",
  };
  results.passed("Docker", outlook[docker] ?? docker);

  const found = [...findings(facts, { ...needs, nowSeconds: Date.now() / 1000 })];
  for (const [problem, remedy] of found) results.failed("Fit for a node", problem, remedy);
  if (found.length === 0) results.passed("Fit for a node", "kernel, cgroups, modules, clock, disk and address ranges");
  for (const { problem, remedy } of cautions(shell.host, facts)) results.warned("Limits", problem, remedy);
}
