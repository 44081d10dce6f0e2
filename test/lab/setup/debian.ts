import { readFileSync } from "node:fs";
import { source } from "../paths.ts";
import { run, together } from "../process.ts";
import { cached, type Recipe } from "./cache.ts";

/** A root file system: folders to overlay, the lowest first. */
export type Layers = string[];

interface System {
  on?: string;
  packages: string;
  /** Scripts to run inside it, before and after its packages are installed. */
  before?: string;
  after?: string;
}

/** What the lab's machines and images are made of, each on top of minimal Debian or of another. */
const systems = {
  host: {
    packages:
      "systemd-standalone-sysusers openssh-server sudo tini iproute2 iputils-ping procps ca-certificates curl jq",
    after: "useradd --create-home --shell /bin/bash --password '*' dev; rm /etc/ssh/ssh_host_*",
  },
  docker: { on: "host", packages: "docker.io docker-cli docker-buildx" },
  home: { on: "host", packages: "runc containernetworking-plugins iptables nftables conntrack wireguard-tools" },
  registry: { packages: "docker-registry" },
  internet: { on: "registry", packages: "dnsmasq-base busybox tini" },
  netfilter: { packages: "iptables nftables conntrack iproute2 curl jq" },
  postgres: {
    packages: "systemd-standalone-sysusers postgresql-17",
    before: `groupadd --gid 999 postgres; useradd --uid 999 --gid 999 --home-dir /var/lib/postgresql postgres
      mkdir /etc/postgresql-common; echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.conf`,
    // The JIT compiler is half of the image, and optional.
    after: `rm -r /usr/lib/*/libLLVM* /usr/lib/*/libz3* /usr/lib/postgresql/17/lib/llvmjit* /etc/ssl/private/*
      install -d -o postgres -g postgres -m 1777 /var/lib/postgresql/data /run/postgresql`,
  },
} satisfies Record<string, System>;

/** The packages that the agent's Dockerfile unpacks. They include the gateway's. */
const agentPackages = /unpack\.sh \/out \/dev\/null (.*)/
  .exec(readFileSync(source("../../package/agent/Dockerfile"), "utf8").replace(/\\\n */g, ""))!
  .at(1);

/** What can be installed inside the lab, beyond the packages above. */
const installable = [
  "docker.io docker-cli openssh-server",
  `amd64 ${agentPackages}`,
  // What the images of the release that `test:upgrade` starts from install.
  "ca-certificates curl tini runc containernetworking-plugins iptables nftables iproute2 conntrack",
  "wireguard-tools wireguard-go kmod procps util-linux mount",
];

/** An entry made by a script, whose mounts and children cannot outlive it. */
function scripted(recipe: Pick<Recipe, "name" | "title">, script: string, args: string[]) {
  const path = `setup/scripts/${script}`;
  const isolated = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
  return cached({
    ...recipe,
    inputs: args,
    sources: [path, "setup/scripts/overlay.sh"],
    make: (folder) => run([...isolated, "bash", source(path), folder, ...args], { env: { LC_ALL: "C" } }),
  });
}

export const minimalDebian = () => scripted({ name: "debian", title: "Bootstrapping Debian 13" }, "bootstrap.sh", []);

/** A partial mirror of Debian: its own signed index, and only the packages that the lab can need. */
export async function aptRepository() {
  const sets = [...Object.values(systems).map((system) => system.packages), ...installable];
  const recipe = { name: "apt", title: "Downloading Debian packages" };
  return scripted(recipe, "mirror.sh", [await minimalDebian(), ...sets]);
}

/** What to lay over that mirror, so that the product's images can be built for arm64. Debian may have moved on since. */
export async function armRepository() {
  const recipe = { name: "apt-arm64", title: "Downloading Debian packages for arm64" };
  return scripted(recipe, "mirror.sh", [
    await minimalDebian(),
    ...installable,
    `arm64 ${agentPackages}`,
    "arm64 base-files dash nodejs",
  ]);
}

export async function debianSystem(name: keyof typeof systems): Promise<Layers> {
  const { on, packages, before = "", after = "" }: System = systems[name];
  const [repository, lower] = await together([
    aptRepository(),
    on ? debianSystem(on as keyof typeof systems) : minimalDebian().then((folder) => [folder]),
  ]);
  const recipe = { name: `debian-${name}`, title: `Installing the ${name} system` };
  return [...lower, await scripted(recipe, "install.sh", [repository, packages, before, after, ...lower])];
}

/** A system that few tests need. It has a mirror of its own, so that changing it rebuilds nothing else. */
export async function extraSystem(name: string, lower: Layers, { packages, before = "", after = "" }: System) {
  const mirror = { name: `apt-${name}`, title: `Downloading packages for the ${name} system` };
  const repository = await scripted(mirror, "mirror.sh", [await minimalDebian(), packages]);
  const recipe = { name: `debian-${name}`, title: `Installing the ${name} system` };
  return [...lower, await scripted(recipe, "install.sh", [repository, packages, before, after, ...lower])];
}

/** A folder with the files of one package, for a program that needs no more than libc. */
export async function debianPackage(name: string) {
  return scripted({ name, title: `Downloading ${name} from Debian` }, "unpack.sh", [await minimalDebian(), name]);
}
