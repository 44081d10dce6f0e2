/** Chooses the cluster for `up`, and installs there if the user chose it or it is our own. */
import { API_VERSION, GROUP } from "../../api/environment.ts";
import { Fault } from "../../api/fault.ts";
import type { Kube } from "../../kube/client.ts";
import { connectKube } from "../../kube/connect.ts";
import { isHome, isReady, NODES } from "../../kube/resources.ts";
import { CLAIMS, unlessForbidden, withCluster } from "../cluster/environments.ts";
import { CRDS, listIfServed, PROVIDER_CONFIGS } from "../cluster/kinds.ts";
import { say, waitUntilNone } from "../output.ts";
import { withPrompter } from "../prompt.ts";
import type { UpOptions } from "./commands.ts";
import { KIND_CONTEXT, provideKind } from "./kind.ts";

/** For a current context that nobody asked for, and that may be long dead. */
const PATIENCE_MS = 10_000;

async function currentIfInstalled(kubeconfig?: string): Promise<string | undefined> {
  let kube;
  try {
    kube = connectKube({ kubeconfig });
  } catch {
    return undefined;
  }
  const timer = setTimeout(() => kube.close(), PATIENCE_MS);
  try {
    await kube.request("GET", `/apis/${API_VERSION}`);
    return kube.context;
  } catch (error) {
    const why = (error as { code?: unknown }).code === 404 ? "does not have crossplane-devenv" : "does not answer";
    if (kube.context !== KIND_CONTEXT) say(`The current context, ${kube.context}, ${why}, and is left alone.`);
    return undefined;
  } finally {
    clearTimeout(timer);
    kube.close();
  }
}

/** Whether the installation is whole, and as new as `up` needs. A user who may not look is assumed to have one. */
async function isInstalled(kube: Kube): Promise<boolean> {
  const definition = kube.get(CRDS, { name: `${CLAIMS.plural}.${GROUP}` });
  const read = await unlessForbidden(Promise.all([definition, listIfServed(kube, PROVIDER_CONFIGS)]));
  return !read || (JSON.stringify(read[0] ?? {}).includes('"observedRevision"') && read[1].length > 0);
}

async function requireConsent(context: string, { context: chosen }: UpOptions): Promise<void> {
  if (context === KIND_CONTEXT) return;
  const ask = (): Promise<boolean> =>
    withPrompter((prompter) =>
      prompter.confirm(`Install crossplane-devenv in ${context}, with Crossplane if need be?`),
    );
  if (chosen && (!process.stdin.isTTY || (await ask()))) return;
  const problem = `The context ${context} has no whole installation that is as new as this command`;
  throw new Fault({
    reason: "NotInstalled",
    problem,
    remedy: "run `kubectl devenv install` there, or choose another with --context",
  });
}

/** Gives the context of a cluster that takes Claims. `earlier` is where the project was last time. */
export async function provideCluster(options: UpOptions, earlier?: string): Promise<string> {
  const { kubeconfig } = options;
  const context = options.context ?? earlier ?? (await currentIfInstalled(kubeconfig)) ?? KIND_CONTEXT;
  if (context === KIND_CONTEXT) await provideKind(options);
  await withCluster({ kubeconfig, context }, async ({ kube }) => {
    if (await isInstalled(kube)) return;
    await requireConsent(context, options);
    const isUsable = async (): Promise<boolean> => (await kube.list(NODES)).filter(isHome).some(isReady);
    await waitUntilNone(async () => ((await isUsable()) ? [] : ["the cluster's node"]), options.timeout);
    // `-n` is the project's namespace here, and Crossplane's there.
    await (await import("../install/install.ts")).install({ ...options, context, namespace: undefined });
  });
  return context;
}
