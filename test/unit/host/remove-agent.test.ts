import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Host } from "../../../src/host/host.ts";
import { containerSpec } from "./fixtures.ts";
import { standInPrograms } from "./stand-in-programs.ts";

test.each([
  ["Retain", "holds data", "data/kind/pvc-1", true],
  ["Retain", "cannot be read", "elsewhere", true],
  ["Retain", "holds only the agent's own folders", "data/kind", false],
  ["Delete", "holds data", "data/kind/pvc-1", false],
] as const)("with %s, a data volume that %s", async (policy, _state, path, kept) => {
  const { shell, takeCalls, folder } = standInPrograms({
    flock: "",
    docker: `case "$1 $2" in
      "ps "*) echo c1 ;;
      "volume ls") echo nuc-data; echo nuc-var ;;
      "volume inspect") echo "$HOME/data" ;;
      esac`,
  });
  mkdirSync(join(folder, path), { recursive: true });
  expect(await new Host(shell, containerSpec().names).removeAgent(policy)).toEqual(kept ? ["nuc-data"] : []);
  const removed = takeCalls().flatMap((call) => (call.includes("rm") ? call.slice(-1) : []));
  expect(removed).toEqual(kept ? ["c1", "nuc-var"] : ["c1", "nuc-data", "nuc-var"]);
});

test("images are removed only after a load that lost its connection has ended", async () => {
  const { shell, takeCalls } = standInPrograms({
    flock: '[ "$1" != -n ] || [ -e "$HOME/loaded" ]',
    sleep: ': >"$HOME/loaded"',
    docker: "",
  });
  await new Host(shell, containerSpec().names).removeImages();
  const calls = takeCalls().map((call) => call.slice(0, 2).join(" "));
  expect(calls.slice(-4)).toEqual(["flock -n", "sleep 1", "flock -n", "docker images"]);
});
