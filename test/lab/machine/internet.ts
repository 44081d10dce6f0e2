/** The machine that stands in for the internet: a switch, a registry, a file server and DNS, with no route onward. */
import { mkdir, writeFile } from "node:fs/promises";
import { internetNetwork, registry, servicesAddress } from "../addresses.ts";
import { inLab, writeFiles } from "../paths.ts";
import { LabError, run, together } from "../process.ts";
import { aptRepository, debianSystem } from "../setup/debian.ts";
import { downloads } from "../setup/downloads.ts";
import { createMachine, on, powerOn } from "./machine.ts";

const name = internetNetwork.router;

export const shellScript = (...lines: string[]) => ["#!/bin/sh", "set -eu", ...lines, ""].join("\n");

/** The commands that make a machine the router of a network. */
export const routerSetup = (prefix: string) => [
  // Left to itself, a bridge changes its hardware address as ports come and go.
  "ip link add switch address 02:00:00:00:00:01 type bridge",
  `ip address add ${prefix}.1/24 dev switch`,
  "ip link set switch up",
  "echo 1 >/proc/sys/net/ipv4/ip_forward",
];

export const internetParts = () => together([debianSystem("internet"), aptRepository(), downloads()]);

/** Adds a folder of the cache to what the file server offers under a path. */
export async function serveFiles(path: "debian" | "downloads", folder: string) {
  await mkdir(inLab("files"), { recursive: true });
  await run(["cp", "--archive", "--link", "--force", "--no-target-directory", folder, inLab("files", path)]);
}

export async function startInternet() {
  const [layers, apt, files] = await internetParts();
  await together([serveFiles("debian", apt), serveFiles("downloads", files)]);
  await writeFiles(inLab("names"), { ".keep": "" });
  const readOnly = {
    "/srv/debian": inLab("files/debian"),
    "/srv/downloads": inLab("files/downloads"),
    "/etc/lab/names": inLab("names"),
  };
  await createMachine(
    { name, role: "internet", layers, readOnly },
    {
      "etc/lab/setup": shellScript(
        'ip() { busybox ip "$@"; }',
        ...routerSetup(internetNetwork.prefix),
        `ip address add ${servicesAddress}/32 dev switch`,
        // Whoever dials an address beyond the lab learns at once that there is no route.
        "echo 0 >/proc/sys/net/ipv4/icmp_ratemask",
      ),
      "etc/lab/registry.yml": JSON.stringify({
        version: "0.1",
        log: { level: "warn" },
        storage: { filesystem: { rootdirectory: "/var/lib/registry" }, delete: { enabled: true } },
        http: { addr: registry },
      }),
      "etc/lab/services/registry": shellScript("exec docker-registry serve /etc/lab/registry.yml"),
      "etc/lab/services/files": shellScript("exec busybox httpd -f -h /srv"),
      "etc/lab/services/dns": shellScript(
        "exec dnsmasq --no-daemon --no-resolv --no-hosts --addn-hosts=/etc/lab/names --local=/#/",
      ),
    },
  );
  await powerOn(name);
}

/** Gives a DNS name an address, or takes it away. */
export async function setName(dnsName: string, address: string | undefined) {
  if (!/^[a-z0-9][a-z0-9.-]*$/i.test(dnsName)) throw new LabError(`"${dnsName}" is not a DNS name.`);
  await writeFile(inLab("names", dnsName), address ? `${address} ${dnsName}\n` : "");
  await on(name, ["sh", "-c", 'until kill -HUP "$(cat /run/dns.pid)"; do sleep 0.1; done'], { timeout: 30_000 });
}
