import { lab } from "./cluster.ts";

const lines = async (host: string, ...command: string[]) => (await lab.on(host, command)).stdout.split("\n").sort();

// Docker's own databases and logs change whenever it is used. What it holds is compared through its commands.
const DOCKERS_OWN = ["/var/lib/docker", "/var/log", "/run/docker", "/run/containerd"];
// Debian writes these at any SSH login, and at any use of sudo.
const LOGINS_OWN = ["/run/motd.dynamic", "/run/sudo", "/var/lib/sudo"];
const SETTINGS = ["/etc", "/root", "/home", "/opt", "/usr/local"];

/** Everything on a host with Docker that a join could leave behind or alter. */
export async function hostState(host: string) {
  const skipped = ["/proc", "/sys", "/dev", ...LOGINS_OWN, ...DOCKERS_OWN].flatMap((path) => [
    "-path",
    path,
    "-prune",
    "-o",
  ]);
  return {
    files: await lines(host, "find", "/", ...skipped, "-printf", "%p %M %U:%G\\n"),
    contents: await lines(host, "find", ...SETTINGS, "-type", "f", "-exec", "sha256sum", "{}", "+"),
    containers: await lines(host, "docker", "ps", "--all", "--format={{.Names}} {{.State}}"),
    volumes: await lines(host, "docker", "volume", "ls", "--quiet"),
    images: await lines(host, "docker", "images", "--all", "--format={{.Repository}}:{{.Tag}}"),
    networks: await lines(host, "docker", "network", "ls", "--format={{.Name}}"),
    links: (await lines(host, "ip", "-oneline", "link")).map((line) => line.split(/: |@/)[1]),
    routes: (await lines(host, "ip", "-4", "route", "show", "table", "all")).map((line) =>
      line.replace("linkdown", "").trim(),
    ),
    rules: await lines(host, "ip", "rule"),
    firewall: (await lines(host, "sh", "-c", "iptables-save; ip6tables-save")).filter((line) => line.startsWith("-")),
  };
}
