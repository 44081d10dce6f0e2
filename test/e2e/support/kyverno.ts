// Real Kyverno, by its own chart.
import { provideKyverno } from "../../lab/ecosystem.ts";
import { registry, type Lab } from "../../lab/index.ts";

export const KYVERNO = "kyverno";

/** Installs or upgrades it. */
export async function applyKyverno(lab: Lab, ...values: string[]) {
  const chart = await provideKyverno();
  // Migrating stored objects takes Kyverno's command line, which the lab does not build.
  const settings = [`global.image.registry=${registry}`, "crds.migration.enabled=false", ...values];
  const flags = [
    "--install",
    "--create-namespace",
    "--wait",
    "--timeout=8m",
    ...settings.map((each) => `--set=${each}`),
  ];
  await lab.exec(["helm", "upgrade", KYVERNO, chart, "-n", KYVERNO, ...flags]);
}

export async function removeKyverno(lab: Lab) {
  await lab.exec(["helm", "uninstall", KYVERNO, "-n", KYVERNO, "--ignore-not-found", "--wait"]);
  await lab.kubectl(["delete", "namespace", KYVERNO, "--ignore-not-found"]);
}
