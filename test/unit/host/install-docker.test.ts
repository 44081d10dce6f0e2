import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scriptText } from "../../../src/host/shell.ts";
import { standInPrograms } from "./stand-in-programs.ts";

const STARTS = ": >started";
const QUESTIONS = /^(apt-cache |dpkg --audit|snap list|systemctl is-enabled|pacman --sync --info)| list /;
// Functions, because the script calls them hundreds of times.
const POLLED = `sleep() { :; }
  docker() { [ -e started ] || { echo "Cannot connect to the Docker daemon" >&2; return 1; }; }`;
const APT = { "apt-get": "", "apt-cache": "", dpkg: "" };
const lists = (name: string) => `case "$*" in *" list ${name}") ;; *" list "*) exit 1 ;; esac`;
const fails = (words: string) => `echo '${words}'; exit 1`;

/**
 * Runs the script without the preamble, which would add the real system's folders to PATH. The two paths by which it
 * looks at the system are moved into the test's folder.
 */
function install(manager: string, programs: Record<string, string>, { systemd = false, running = false } = {}) {
  const { sh, takeCalls, folder } = standInPrograms({
    service: STARTS,
    ...programs,
  });
  if (systemd) mkdirSync(join(folder, "run/systemd/system"), { recursive: true });
  const script = scriptText("install-docker").replace(/ \/(run|sys)\//g, " ./$1/");
  const result = sh(`${POLLED}\n${running ? STARTS : ""}\nset -- ${manager}\n${script}`);
  expect(readdirSync(folder).filter((name) => name.startsWith("tmp."))).toEqual([]);
  const calls = takeCalls().map((call) => call.join(" "));
  return { ...result, changes: calls.filter((call) => !QUESTIONS.test(call)) };
}

describe("installing, against recording stand-ins", () => {
  const aptInstall =
    "apt-get install --yes --no-install-recommends --no-remove --option Dpkg::Options::=--force-confold";
  const rpm = (tool: string, name: string) =>
    ["makecache", `install ${name}`].map((verb) => `${tool} --assumeyes --setopt=exit_on_lock=True ${verb}`);

  test.each([
    ["apt", APT, ["apt-get update", `${aptInstall} docker.io`]],
    ["apt", { ...APT, "apt-cache": "echo Version: 26" }, ["apt-get update", `${aptInstall} docker.io docker-cli`]],
    ["apt", { ...APT, "apt-get": '[ "$1" != update ]' }, ["apt-get update", `${aptInstall} docker.io`]],
    ["apt", { ...APT, dpkg: "echo half" }, ["dpkg --configure --pending", "apt-get update", `${aptInstall} docker.io`]],
    ["dnf", { dnf: lists("moby-engine") }, rpm("dnf", "moby-engine")],
    ["dnf", { dnf: "" }, rpm("dnf", "docker-ce")],
    ["dnf", { yum: lists("docker") }, rpm("yum", "docker")],
    ["zypper", { zypper: "" }, ["zypper --non-interactive install docker"]],
    ["apk", { apk: "" }, ["apk add --no-cache docker"]],
    ["pacman", { pacman: "" }, ["pacman --sync --needed --noconfirm docker"]],
    [
      "pacman",
      { pacman: '[ "$2" != --info ]' },
      ["pacman --sync --refresh", "pacman --sync --needed --noconfirm docker"],
    ],
  ])("case %#, with %s", (manager, programs, changes) => {
    expect(install(manager, programs)).toMatchObject({ code: 0, changes: [...changes, "service docker start"] });
  });

  test("the package manager gets the proxy, and the daemon does not", () => {
    const sees = (proxy: string) => `[ "\${https_proxy-} \${no_proxy-}" = "${proxy}" ] || exit 1`;
    const programs = { apk: sees("http://proxy .lan"), service: `${sees(" ")}; ${STARTS}` };
    expect(install("apk http://proxy .lan", programs).code).toBe(0);
  });

  test("where no repository has Docker, nothing is installed in its place", () => {
    const { code, stderr, changes } = install("dnf", { dnf: fails("Error: Failed to download metadata") });
    expect(code).toBe(1);
    expect(stderr).toMatch(/no enabled repository has Docker.*Failed to download metadata/);
    expect(changes.join()).not.toContain("install");
  });

  test.each([
    ["apt", "apt-get", "E: Could not get lock /var/lib/apt/lists/lock. It is held by process 812 (apt-get)"],
    ["apt", "dpkg", "dpkg: error: dpkg frontend lock was locked by another process with pid 812"],
    ["dnf", "dnf", "metadata already locked by 812"],
    ["dnf", "yum", "Another app is currently holding the yum lock; exiting as configured by exit_on_lock"],
    ["zypper", "zypper", "System management is locked by the application with pid 812 (zypper)."],
    ["apk", "apk", "ERROR: Unable to lock database: temporary error (try again later)"],
    ["pacman", "pacman", "error: failed to init transaction (unable to lock database)"],
  ])("%s: a lock held against %s is reported as that", (manager, program, words) => {
    const { code, changes } = install(manager, { ...APT, [program]: fails(words) });
    expect(code).toBe(75);
    expect(changes).toHaveLength(1);
  });

  test.each(["ERROR: Unable to lock database: Read-only file system", "ERROR: unable to select packages"])(
    "%j is quoted, and is no reason to wait",
    (words) => expect(install("apk", { apk: fails(words) })).toMatchObject({ code: 1, stderr: `${words}\n` }),
  );
});

describe("starting", () => {
  test.each([
    ["disabled", ["systemctl enable docker"]],
    ["enabled-runtime", ["systemctl enable docker"]],
    ["enabled", []],
  ])("with systemd, where Docker is %s", (state, enabling) => {
    const systemctl = `case $1 in is-enabled) echo ${state} ;; start) ${STARTS} ;; esac`;
    expect(install("none", { systemctl }, { systemd: true })).toMatchObject({
      code: 0,
      changes: ["systemctl reset-failed docker.service docker.socket", ...enabling, "systemctl start docker"],
    });
  });

  test("with systemd installed but not running", () => {
    expect(install("none", { systemctl: "" }).changes).toEqual(["service docker start"]);
  });

  test("with OpenRC", () => {
    expect(install("none", { "rc-update": "", "rc-service": STARTS })).toMatchObject({
      code: 0,
      changes: ["rc-update add docker default", "rc-service docker start"],
    });
  });

  test("a snap", () => {
    expect(install("none", { snap: `[ "$1" = list ] || ${STARTS}` }, { systemd: true })).toMatchObject({
      code: 0,
      changes: ["snap start --enable docker"],
    });
  });

  test("a Docker that runs is left alone", () => {
    expect(install("none", { systemctl: "" }, { systemd: true, running: true })).toMatchObject({
      code: 0,
      changes: [],
    });
  });

  test("an init script that ignored the first start, as during a shutdown, is asked again", () => {
    expect(install("none", { service: `if [ -e asked ]; then ${STARTS}; fi; : >asked` })).toMatchObject({
      code: 0,
      changes: ["service docker start", "service docker start"],
    });
  });

  test("a Docker that never answers is given up, in its own words", () => {
    expect(install("none", { service: "" })).toMatchObject({
      code: 1,
      stderr: "Cannot connect to the Docker daemon\n",
    });
  });
});
