import { expect, test } from "vitest";
import type { HostFacts, Survey } from "../../../src/host/facts.ts";
import { cautions, packageManagerOf, preflight, type Needs } from "../../../src/host/preflight.ts";
import { facts, GIB, survey } from "./fixtures.ts";

const needs = {
  nowSeconds: survey().clockSeconds,
  clusterRanges: [{ name: "the pod range", range: "10.244.0.0/16" }],
  port: 51820,
};
type Changes = [Partial<HostFacts>, Partial<Survey>];
const check = (...[host, seen]: Changes) => preflight("nuc", facts({ ...host, survey: survey(seen) }), needs);

test.each<Changes>([
  [{}, {}],
  [{ architecture: "arm64", dockerVersion: "20.10.5+dfsg1" }, { kernel: "4.18.0-553.el8_10.x86_64" }],
  [{ docker: "missing", dockerVersion: undefined }, { os: ["linuxmint", "ubuntu"] }],
  [{}, { os: ["nixos"], modules: ["tun", "nf_tables"], freeBytes: undefined }],
  [{ docker: "missing" }, { os: ["alpine"], cgroupControllers: [] }],
])("a suitable host passes: %j %j", (...changes) => expect(check(...changes)).toBeUndefined());

const FINDINGS: [string, ...Changes][] = [
  ["architecture is armv7l", { architecture: "armv7l" }, {}],
  ["older than 4.18", {}, { kernel: "4.9.337" }],
  ["memory cgroup is off", {}, { cgroupControllers: ["cpu"] }],
  ["neither WireGuard nor", {}, { modules: [] }],
  ["legacy iptables", {}, { modules: [] }],
  ["clock", {}, { clockSeconds: needs.nowSeconds - 300 }],
  ["2 GiB free", {}, { freeBytes: GIB }],
  ["older than 20.10", { dockerVersion: "19.03.15" }, {}],
  ["(nixos)", { docker: "missing" }, { os: ["nixos"] }],
  ["UDP port 51820", {}, { udpPorts: [51820] }],
  ["overlaps the pod range", {}, { bridgeRanges: ["10.0.0.0/8"] }],
];

test.each<[string, ...Changes]>([
  ...FINDINGS,
  ["is Podman", { dockerVersion: "4.9.3" }, { podman: true }],
  ["memory cgroup is off", {}, { cgroupControllers: [] }],
  ["is rootless", {}, { rootless: true }],
])("finds: %s", (words, ...changes) => {
  expect(check(...changes)).toMatchObject({ reason: "HostUnsuitable", problem: expect.stringContaining(words) });
});

test("every finding is reported at once", () => {
  const all = (index: 1 | 2) => Object.assign({}, ...FINDINGS.map((finding) => finding[index]));
  const { message } = check(all(1), all(2))!;
  for (const [words] of FINDINGS) expect(message).toContain(words);
});

test.each<[Partial<Needs>, Partial<Survey>, RegExp | undefined]>([
  [
    {},
    { os: ["rocky", "rhel"], missingModules: ["nft_compat", "vxlan"] },
    /modules nft_compat\. .*kernel-modules-extra/,
  ],
  [{ isRepair: true }, { missingModules: ["nft_compat"] }, undefined],
  [{ network: "kindnet" }, { missingModules: ["br_netfilter"], filtersBridges: false }, undefined],
  [{ network: "k3s" }, { missingModules: ["br_netfilter", "vxlan"] }, /modules br_netfilter, vxlan\./],
  [{ network: "k3s" }, { filtersBridges: false }, undefined],
  [{ network: "flannel" }, { filtersBridges: false }, /br_netfilter, which is not loaded.*modprobe br_netfilter/],
])("modules are judged by what the cluster needs: %j %j", (more, seen, words) => {
  const message = preflight("nuc", facts({ survey: survey(seen) }), { ...needs, ...more })?.message;
  expect(message).toEqual(words && expect.stringMatching(words));
});

test.each([
  [128, ["HostLimitLow"]],
  [512, []],
  [undefined, []],
])("%s inotify instances stop no join, and give the warnings %j", (inotifyInstances, reasons) => {
  expect(check({}, { inotifyInstances })).toBeUndefined();
  expect(cautions("nuc", facts({ survey: survey({ inotifyInstances }) })).map(({ reason }) => reason)).toEqual(reasons);
});

test("of another system nothing more is said", () => {
  expect(check({ system: "Darwin" }, { modules: [] })?.problem).toBe("nuc cannot be a node: it runs Darwin");
});

test.each([
  ["raspbian debian", "apt"],
  ["rocky rhel centos fedora", "dnf"],
  ["amzn fedora", "dnf"],
  ["opensuse-leap suse opensuse", "zypper"],
  ["alpine", "apk"],
  ["manjaro arch", "pacman"],
  ["gentoo", undefined],
])("%s installs with %s", (ids, manager) => expect(packageManagerOf(ids.split(" "))).toBe(manager));
