import { expect, test } from "vitest";
import { createArguments } from "../../../src/host/container.ts";
import { Host } from "../../../src/host/host.ts";
import { containerSpec } from "./fixtures.ts";
import { standInPrograms } from "./stand-in-programs.ts";

test.each([
  ["this release stops its own pods", 1, ["stop old", "rm --force old"]],
  [
    "the first release has its pods stopped for it",
    0,
    ["exec old node /run/devenv/stop-pods.mjs", "stop old", "rm --force old"],
  ],
])("when it is replaced, a container of %s", async (_which, lacksProgram, expected) => {
  const { shell, takeCalls } = standInPrograms({
    flock: "",
    xargs: "",
    docker: `case "$1 $3" in "ps "*) echo old ;; "create "*) echo new ;; "exec test") exit ${lacksProgram} ;; esac`,
  });
  await new Host(shell, containerSpec().names).replaceAgent(containerSpec());
  const calls = takeCalls().map((call) => call.slice(1).join(" "));
  expect(calls.filter((call) => /^(exec old node|stop|rm) /.test(call))).toEqual(expected);
});

test.each([
  ["A /tmp/hostpath-provisioner/shop/data", ["cp old:/tmp/hostpath-provisioner -", "cp --archive - new:/devenv-data"]],
  ["A /tmp/other", []],
])("minikube's volumes move out of the first release's container before it goes: %s", async (change, copies) => {
  const { shell, takeCalls } = standInPrograms({
    flock: "",
    docker: `case $1 in ps) echo old ;; create) echo new ;; exec) [ "$3" != test ] ;; diff) echo ${change} ;; esac`,
  });
  await new Host(shell, containerSpec().names).replaceAgent(containerSpec());
  const calls = takeCalls().map((call) => call.slice(1).join(" "));
  const between = calls.slice(calls.indexOf("diff old") + 1, calls.indexOf("rm --force old"));
  expect(between.sort()).toEqual(copies.toSorted());
});

test("settings that restart the agent give its next report, whatever Docker printed meanwhile", async () => {
  const report = { format: 1, publicKey: `${"A".repeat(43)}=`, running: false, certified: true, direct: [] };
  const { shell } = standInPrograms({
    sleep: "",
    docker: `case "$*" in *configure*) exit 137 ;; esac
      [ -e restarted ] || { : >restarted; echo "OCI runtime exec failed: cannot exec in a stopped container"; exit 126; }
      echo '${JSON.stringify(report)}'`,
  });
  expect(await new Host(shell, containerSpec().names).configure("{}")).toMatchObject(report);
});

test("Docker waits for longer than any pod's grace period", () => {
  expect(createArguments(containerSpec())).toContain("--stop-timeout=630");
});
