// @module-tag long
import { join } from "node:path";
import { expect, test } from "vitest";
import { lab, showProviderLogOnFailure, useNamespaceAndHosts } from "./support/cluster.ts";
import { hostState } from "./support/host-state.ts";

useNamespaceAndHosts("kuttl", ["kuttl-docker", "kuttl-bare"]);

test("the kuttl suite joins two hosts and leaves nothing on them but Docker", async () => {
  showProviderLogOnFailure();
  const before = await hostState("kuttl-docker");

  const cwd = join(import.meta.dirname, "kuttl");
  const { exitCode, stdout, stderr } = await lab.exec(["kubectl-kuttl", "test"], { cwd, reject: false });
  expect(exitCode, `${stdout}\n${stderr}`).toBe(0);
  expect(stdout).toContain("--- PASS: kuttl/harness/join");

  expect(await hostState("kuttl-docker")).toEqual(before);
  // The other host has its own name and address, and Docker's files are new there.
  const { files, contents, routes, ...rest } = await hostState("kuttl-bare");
  expect(before).toMatchObject(rest);
  expect(files.filter((path) => /devenv|kubelet|wireguard/.test(path) && !path.startsWith("/usr/"))).toEqual([]);
});
