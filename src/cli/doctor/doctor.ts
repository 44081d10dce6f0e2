/** `doctor`: runs the checks of `install` and of a join, and changes nothing. What it prints holds no secret. */
import { existsSync } from "node:fs";
import { isIP } from "node:net";
import type { Fault } from "../../api/fault.ts";
import { refusal } from "../../host/address-guard.ts";
import { capturedFault } from "../../mesh/topology.ts";
import { withCluster } from "../cluster/environments.ts";
import type { DoctorOptions } from "../commands.ts";
import type { Destination } from "../options.ts";
import { VERSION } from "../program.ts";
import { withPrompter } from "../prompt.ts";
import { readRoute, rethrowLocally } from "../ssh/config.ts";
import { leavingKnownHostsAlone, withShell } from "../ssh/shell.ts";
import { cachedPath, downloadFor, thisPlatform } from "../tools/fetch.ts";
import { BUILDX, HELM, type Pin } from "../tools/pins.ts";
import { probe, requireDocker, versionCommand } from "../tools/tools.ts";
import { checkCluster, type ClusterNeeds } from "./cluster.ts";
import { checkHost } from "./host.ts";
import { Report } from "./report.ts";

async function describeTool(pin: Pin): Promise<string> {
  const installed = await probe(versionCommand(pin));
  if (installed !== undefined) return /v?\d+\.\d+[\w.+-]*/.exec(installed)?.[0] ?? "installed";
  if (existsSync(cachedPath(pin))) return `${pin.version}, fetched earlier`;
  return `not installed, so \`install\` fetches ${pin.version} from ${new URL(downloadFor(pin).url).host} if it needs it`;
}

async function checkThisMachine(results: Report): Promise<void> {
  results.heading("This machine");
  results.passed("kubectl devenv", `${VERSION}, on Node ${process.versions.node}, ${thisPlatform()}`);
  await results.check("Docker", requireDocker);
  await results.check("Buildx", () => describeTool(BUILDX));
  await results.check("Helm", () => describeTool(HELM));
  const ssh = await probe(["ssh", "-V"]);
  if (ssh === undefined) results.failed("OpenSSH", "ssh is not on PATH", "install an OpenSSH client");
  else results.passed("OpenSSH", ssh);
}

/** Why the provider would not dial this address. A name is resolved in the cluster, so it cannot be judged here. */
function addressFault(host: string, needs: ClusterNeeds | undefined): Fault | undefined {
  if (!isIP(host)) return undefined;
  return capturedFault(host, needs?.clusterRanges ?? []) ?? refusal(host, host, needs?.allowedHostRanges ?? []);
}

async function visitHost(
  to: Destination,
  options: DoctorOptions,
  needs: ClusterNeeds | undefined,
  results: Report,
): Promise<void> {
  const route = await readRoute(to, options);
  const fault = addressFault((route.jump ?? route).host, needs);
  if (fault) results.failedWith("Address", fault);
  await withPrompter((prompter) =>
    withShell(leavingKnownHostsAlone(route), options, prompter, (shell) =>
      checkHost(shell, needs ?? { clusterRanges: [] }, results),
    ),
  ).catch(rethrowLocally);
}

export async function doctor(to: Destination | undefined, options: DoctorOptions): Promise<void> {
  const results = new Report();
  await checkThisMachine(results);

  results.heading("The cluster");
  const needs = await withCluster(options, (cluster) => checkCluster(cluster, results)).catch((error: unknown) => {
    results.failedWith("Connection", error);
    return undefined;
  });

  if (to) {
    results.heading(`The host ${to.name}`);
    await visitHost(to, options, needs, results).catch((error: unknown) => results.failedWith("Login", error));
  }
  const { failures } = results;
  results.heading(failures === 0 ? "No check failed." : `${failures} ${failures === 1 ? "check" : "checks"} failed.`);
  if (failures > 0) process.exitCode = 1;
}
