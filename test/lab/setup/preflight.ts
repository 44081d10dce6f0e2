import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { LabError, run, step } from "../process.ts";

const alternatives =
  "These need nothing but Node:\n  npm test\n  npm run build && node dist/kubectl-devenv.js render FILE";

const prerequisites = {
  go: "install Go 1.21 or later from https://go.dev/dl",
  micromamba: "install it from https://mamba.readthedocs.io",
};

/** The Debian package of each program that the lab runs on this machine. */
const debianPrograms = {
  debootstrap: "debootstrap",
  ip: "iproute2",
  nft: "nftables",
  "ssh-keygen": "openssh-client",
  unshare: "util-linux",
};

const onPath = (program: string) =>
  (process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, program)));

function refuse(problems: string[]) {
  if (problems.length === 0) return;
  throw new LabError(`The lab cannot run here:\n${problems.map((line) => `  - ${line}\n`).join("")}${alternatives}`);
}

const missing = (programs: (keyof typeof prerequisites)[]) =>
  programs.filter((name) => !onPath(name)).map((name) => `${name} is not on PATH: ${prerequisites[name]}`);

export const requirePrograms = (...programs: (keyof typeof prerequisites)[]) => refuse(missing(programs));

/** Names all that keeps the lab from running here, then installs the Debian packages that it lacks. */
export async function preflight() {
  if (process.platform !== "linux") refuse([`it is made of Linux namespaces, and this is ${process.platform}`]);
  const lacking = Object.entries(debianPrograms).flatMap(([program, name]) => (onPath(program) ? [] : [name]));
  const checks: [boolean, string][] = [
    [process.getuid?.() === 0, "it makes namespaces and mounts, so it must run as root"],
    [process.arch === "x64", `its programs are for x86-64, and this is ${process.arch}`],
    [
      ["freezer", "."].some((hierarchy) => existsSync(`/sys/fs/cgroup/${hierarchy}/cgroup.procs`)),
      "it nests its machines in cgroups, which are not mounted here",
    ],
    [existsSync("/dev/net/tun"), "/dev/net/tun is missing: load the tun module"],
    [lacking.length === 0 || onPath("apt-get"), `there is no apt-get to install ${lacking.join(", ")} with`],
  ];
  refuse([...checks.flatMap(([holds, problem]) => (holds ? [] : [problem])), ...missing(["go", "micromamba"])]);

  if (lacking.length === 0) return;
  await step(`Installing ${lacking.join(", ")} with apt-get`, async () => {
    const options = { env: { DEBIAN_FRONTEND: "noninteractive" } };
    // A source that cannot be reached matters only if the install fails too.
    await run(["apt-get", "update"], { ...options, reject: false });
    await run(["apt-get", "install", "-y", "--no-install-recommends", ...lacking], options);
  });
}
