// Shortens the provider's own waits, through its settings. By hand: npx tsx test/e2e/support/timers.ts
import { attach, eventually } from "../../lab/index.ts";

const NAME = "crossplane-devenv-provider-nodejoin";
const SHORT = { MAX_BACKOFF: "5s", ENGINE_HOME_AFTER: "10s" };

export async function shortenTimers({ kubectl }: Awaited<ReturnType<typeof attach>>) {
  const path = "/spec/deploymentTemplate/spec/template/spec/containers/0/env/-";
  const patch = Object.entries(SHORT).map(([name, value]) => ({ op: "add", path, value: { name, value } }));
  const config = ["deploymentruntimeconfig", NAME];
  if ((await kubectl(["get", ...config, "--output=json"])).stdout.includes("MAX_BACKOFF")) return;
  await kubectl(["patch", ...config, "--type=json", `--patch=${JSON.stringify(patch)}`]);
  const pods = ["pods", "--namespace=crossplane-system", `--selector=app.kubernetes.io/name=${NAME}`];
  await eventually("the provider running with short timers", async () => {
    const { items } = JSON.parse((await kubectl(["get", ...pods, "--output=json"])).stdout);
    return items.length === 1 && JSON.stringify(items[0].spec).includes("MAX_BACKOFF");
  });
  await kubectl(["wait", ...pods, "--for=condition=Ready", "--timeout=180s"]);
}

if (process.argv[1] === import.meta.filename) await shortenTimers(await attach());
