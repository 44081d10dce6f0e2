// Images for the other architecture, built on a machine that cannot run it.
// @module-tag long
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { putFile, runOn } from "../hosts/support/ssh.ts";
import { provideArm } from "../lab/images/arm.ts";
import { controlPlane, eventually, registry } from "../lab/index.ts";
import { run } from "../lab/process.ts";
import { kubectl, lab, useNamespaceAndHosts } from "./support/cluster.ts";
import { checkout, devenv, installWith, labFlags } from "./support/install.ts";

vi.setConfig({ testTimeout: 20 * 60_000, hookTimeout: 20 * 60_000 });

const [NAMESPACE, HOST] = ["arm", "arm-1"];
useNamespaceAndHosts(NAMESPACE, [HOST]);

const scratch = await mkdtemp(join(tmpdir(), "devenv-arm-"));
afterAll(() => rm(scratch, { recursive: true }));
let arm: Awaited<ReturnType<typeof provideArm>>;
beforeAll(async () => void (arm = await provideArm()));

const crane = async (...args: string[]) => (await lab.exec(["crane", ...args])).stdout;

const NODE = "usr/local/bin/node";
const TUNNEL = [
  ["usr/bin/tini", "--version"],
  ["usr/bin/ip", "-V"],
  ["usr/sbin/nft", "--version"],
  ["usr/local/bin/wg", "--version"],
  ["usr/bin/wireguard-go", "--version"],
];
const PROGRAMS = {
  "function-devenv": [[NODE, "app/function.mjs", "--help"]],
  "provider-nodejoin": [[NODE, "app/provider.mjs", "--help"]],
  gateway: [[NODE, "--check", "opt/devenv/gateway.mjs"], ...TUNNEL],
  agent: [
    ...["usr/local/bin/containerd", "usr/local/bin/ctr", "usr/sbin/runc", "usr/bin/mount", NODE].map((path) => [
      path,
      "--version",
    ]),
    ...[["usr/sbin/iptables", "--version"], ["usr/bin/openssl", "version"], ["opt/cni/bin/ptp"], ["bin/sh", "-c", ":"]],
    ...TUNNEL,
  ],
};

test("`npm run package` builds all four for arm64, and their programs start under qemu-user", async () => {
  const flags = [`--registry=${registry}/arm`, `--output=${scratch}`, `--base-image=${arm.baseImage}`];
  const mirrors = labFlags.filter((flag) => !flag.startsWith("--crossplane-"));
  await lab.exec(["npm", "run", "--silent", "package", "--", ...flags, ...mirrors], { cwd: checkout });
  const bundle = await readFile(join(scratch, "install.yaml"), "utf8");

  for (const [name, commands] of Object.entries(PROGRAMS)) {
    const [image] = new RegExp(`${registry}/arm/crossplane-devenv/${name}:[\\w.-]+`).exec(bundle)!;
    const cwd = await mkdtemp(join(scratch, name));
    await crane("export", "--platform=linux/arm64", image, `${cwd}.tar`);
    await run(["tar", "--extract", `--file=${cwd}.tar`], { cwd });
    const libraries = ["usr/lib/aarch64-linux-gnu", "usr/local/lib"].map((path) => join(cwd, path)).join(":");
    const emulated = [arm.qemu, "-L", cwd, "-E", `LD_LIBRARY_PATH=${libraries}`];
    for (const command of commands) {
      await run([...emulated, ...command], { cwd }).catch((error: Error) => {
        // The program itself says this: qemu-user has no netfilter sockets.
        if (!/Netlink socket: Protocol not supported|initialize nft: Protocol not supported/.test(error.message))
          throw error;
      });
    }
    await expect(run([join(cwd, NODE), "--version"]), "this machine runs arm64 by itself").rejects.toThrow();
    for (const wanted of ["amd64", "arm64"]) {
      const { architecture, config } = JSON.parse(await crane("config", `--platform=linux/${wanted}`, image));
      expect(architecture, name).toBe(wanted);
      if (["function-devenv", "provider-nodejoin"].includes(name)) expect(config.User, name).toBe("2000:2000");
    }
  }
});

test("`node add` builds the agent for a host that says it is arm64, and leaves the other platform's as it is", async () => {
  await installWith(devenv, lab, [`--base-image=${arm.baseImage}`]);
  onTestFinished(() => installWith(devenv, lab, ["--reset"]));
  const field = (...args: string[]) => kubectl("get", ...args.slice(0, -1), `--output=jsonpath=${args.at(-1)}`);
  const installed = await field(
    "deploymentruntimeconfig",
    "crossplane-devenv-provider-nodejoin",
    "{..env[?(@.name=='AGENT_IMAGE')].value}",
  );
  const port = await field("service", "devenv-registry", "--namespace=kube-system", "{.spec.ports[0].nodePort}");
  const digest = () =>
    crane("digest", "--platform=linux/amd64", installed.replace(/^[^/]+/, `${controlPlane.address}:${port}`));
  const before = await digest();

  // A stand-in for an Arm host. It gets the image, and cannot run it.
  await putFile(HOST, "/usr/local/bin/uname", '#!/bin/sh\n/usr/bin/uname "$@" | sed s/x86_64/aarch64/\n', "755");
  const add = ["node", "add", "pi", "--env=arm", `--host=root@${HOST}`, "--secret=lab-ssh", "--ssh-config=none"];
  const stop = new AbortController();
  const adding = lab.exec([...devenv, ...add, "-n", NAMESPACE], { cancelSignal: stop.signal, reject: false });
  const architecture = () => runOn(HOST, "docker image inspect --format '{{.Architecture}}' $(docker images --quiet)");
  expect(await eventually("the host getting an image", architecture, 600_000).finally(() => stop.abort())).toBe(
    "arm64",
  );
  expect((await adding).stderr).toContain("Building the agent image for linux/arm64");
  expect(await digest()).toBe(before);
  expect(await field("configmap", "devenv-install", "--namespace=kube-system", "{.data.flags}")).toContain("arm64");
});
