import { areRivalBuilds } from "../package-builds.ts";
import type { Package } from "../packages.ts";
import { within, type Refusal } from "./refusal.ts";

/** Two Providers that would define the same kinds, so that only the first to be installed could become healthy. */
export function checkRivalBuilds(packages: readonly Package[]): Refusal[] {
  const providers = packages.filter(({ path: [list] }) => list === "providers");
  return providers.flatMap(({ name, spec, path }, index) => {
    const rival = providers
      .slice(0, index)
      .find((other) => other.name !== name && areRivalBuilds(other.spec.package, spec.package));
    if (!rival) return [];
    const problem = `claims the same kinds as ${rival.spec.package}`;
    return within({ list: "packages", name }, path, [
      {
        reason: "PackageConflict",
        path: ["package"],
        problem,
        remedy: "take both from one publisher, and list each once",
      },
    ]);
  });
}
