import { expect, test } from "vitest";
import { parseFacts } from "../../../src/host/facts.ts";
import { scriptText } from "../../../src/host/shell.ts";
import { standInPrograms } from "./stand-in-programs.ts";

test.each([
  ["installed", "stopped", "echo 'ii  docker.io'"],
  ["from another package", "stopped", "exit 1"],
  ["unpacked", "missing", "echo 'iU  docker.io'"],
  ["half configured", "missing", "echo 'iF  docker.io'"],
  ["half unpacked", "missing", "echo 'iHR docker.io'"],
])("a Docker that does not answer, and is %s, counts as %s", (_state, docker, listing) => {
  const { sh } = standInPrograms({ docker: "exit 1", dockerd: "", "dpkg-query": listing });
  // Without the preamble, which would add the real system's folders to PATH.
  expect(parseFacts(sh(`set -- label quick\n${scriptText("inspect")}`).stdout).docker).toBe(docker);
});
