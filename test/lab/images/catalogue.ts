/** Stand-ins for public images, built from Debian's and conda-forge's packages and from Go modules. */
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { versions } from "../addresses.ts";
import { source } from "../paths.ts";
import { once, run, together } from "../process.ts";
import { debianPackage, debianSystem, minimalDebian } from "../setup/debian.ts";
import { condaTools, goTools } from "../setup/tools.ts";
import { image, layer, packed, searchPath, settle, type Contents } from "./layers.ts";
import type { Image, ImageConfig } from "./oci.ts";

const registryConfig = `version: 0.1
storage:
  filesystem: { rootdirectory: /var/lib/registry }
  delete: { enabled: true }
http: { addr: ":5000" }
`;

/** Debian's dynamic build, with its libraries: the static one cannot look up names. */
async function busyboxLayer() {
  const [debian, ...above] = await debianSystem("internet");
  const program = join(above.at(-1)!, "usr/bin/busybox");
  const library = (name: string) => join(debian!, "usr/lib/x86_64-linux-gnu", name);
  const libraries = ["libc.so.6", "libm.so.6", "libresolv.so.2", "libattr.so.1"];
  const loader = library("ld-linux-x86-64.so.2");
  const { stdout } = await run([loader, "--library-path", library(""), program, "--list"]);
  const applets = stdout.split("\n").filter((name) => name !== "busybox");
  return layer("busybox", {
    copies: {
      "bin/busybox": program,
      // The official image has this applet, which Debian leaves out.
      "bin/setfattr": join(await debianPackage("attr"), "usr/bin/setfattr"),
      "lib64/ld-linux-x86-64.so.2": loader,
      ...Object.fromEntries(libraries.map((name) => [`lib/${name}`, library(name)])),
    },
    files: {
      "etc/passwd": "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/home:/bin/false\n",
      "etc/group": "root:x:0:\nnobody:x:65534:\n",
    },
    links: Object.fromEntries(applets.map((name) => [`bin/${name}`, "busybox"])),
    scratch: ["tmp", "var/www"],
  });
}

async function nodeLayer(conda: string, debian: string) {
  const program = join(conda, "bin/node");
  const { stdout } = await run(["ldd", program]);
  const libraries = [...stdout.matchAll(/(\S+) => (.+) \(/g)].filter(
    // Like the real image's Node, it uses Debian's C++ runtime.
    ([, name, path]) => path!.startsWith(conda) && !/^lib(stdc\+\+|gcc_s)/.test(name!),
  );
  const withLine = async (path: string, line: string) => `${await readFile(join(debian, path), "utf8")}${line}\n`;
  return layer("node", {
    copies: {
      "usr/local/bin/node": program,
      ...Object.fromEntries(libraries.map(([, name, path]) => [`usr/local/lib/${name}`, path])),
    },
    files: {
      "etc/passwd": await withLine("etc/passwd", "node:x:1000:1000::/home/node:/bin/bash"),
      "etc/group": await withLine("etc/group", "node:x:1000:"),
      // This Node looks for OpenSSL's settings where it was installed. Their absence is fine; a closed /root is fatal.
      "root/.profile": "",
    },
  });
}

const script = (name: string) => readFile(source("images", name), "utf8");

async function debianImages() {
  const [conda, debian] = await together([condaTools(), minimalDebian()]);
  const busybox = once(busyboxLayer);
  const pause = () => image([busybox()], { Entrypoint: ["/bin/sleep", "inf"], User: "65535:65535" });
  const onNetfilter = async (name: string, contents: Contents, config: ImageConfig) =>
    image([...packed(await debianSystem("netfilter")), layer(name, contents)], config);

  const postgres = async (version: string) => {
    const entrypoint = { "usr/local/bin/docker-entrypoint.sh": await script("postgres.sh") };
    return image(
      [...packed(await debianSystem("postgres")), layer("postgres", { files: entrypoint })],
      {
        Entrypoint: ["docker-entrypoint.sh"],
        Cmd: ["postgres"],
        Env: ["PGDATA=/var/lib/postgresql/data", "LANG=C.UTF-8", "PG_MAJOR=17"],
        ExposedPorts: { "5432/tcp": {} },
        StopSignal: "SIGINT",
        Labels: { "org.opencontainers.image.version": version },
      },
      `/usr/lib/postgresql/17/bin:${searchPath}`,
    );
  };
  const registry = async () =>
    image(
      [
        ...packed(await debianSystem("registry")),
        layer("registry", {
          files: { "etc/distribution/config.yml": registryConfig },
          links: { "usr/bin/registry": "docker-registry" },
        }),
      ],
      {
        Entrypoint: ["registry", "serve"],
        Cmd: ["/etc/distribution/config.yml"],
        ExposedPorts: { "5000/tcp": {} },
        Volumes: { "/var/lib/registry": {} },
      },
    );
  const cni = { files: { "usr/local/bin/cni": await script("cni.sh") } };
  const kubeProxy = { copies: { "usr/local/bin/kube-proxy": join(conda, "bin/kube-proxy") } };
  const coredns = { copies: { coredns: join(conda, "bin/coredns") } };

  return settle({
    "pause:3.10": pause(),
    [`kube-proxy:v${versions.kubernetes}`]: onNetfilter("kube-proxy", kubeProxy, { Cmd: ["kube-proxy"] }),
    "lab/cni:1": onNetfilter("cni", cni, { Cmd: ["cni"] }),
    [`coredns/coredns:v${versions.coredns}`]: image([layer("coredns", coredns)], { Entrypoint: ["/coredns"] }),
    "library/busybox:1.37": image([busybox()], { Cmd: ["sh"] }),
    "library/busybox:latest": image([busybox()], { Cmd: ["sh"] }),
    "library/node:24-trixie-slim": image([...packed([debian]), nodeLayer(conda, debian)], { Cmd: ["node"] }),
    "library/registry:3": registry(),
    "library/postgres:17": postgres("17"),
    "library/postgres:17-trixie": postgres("17"),
    "library/postgres:17.1": postgres("17.1"),
  });
}

async function goImages() {
  const [conda, go] = await together([condaTools(), goTools()]);
  const crossplane = {
    "bin/crossplane": join(go, "bin/crossplane-core"),
    crds: join(go, "crossplane/crds"),
    webhookconfigurations: join(go, "crossplane/webhookconfigurations"),
    "etc/ssl/certs/ca-certificates.crt": join(conda, "ssl/cacert.pem"),
  };
  const provisioner = { "bin/local-path-provisioner": join(go, "bin/local-path-provisioner") };
  const provisionerName = /docker\.io\/(rancher\/\S+)/.exec(
    await readFile(join(go, "local-path-storage.yaml"), "utf8"),
  );
  return settle({
    [`crossplane/crossplane:v${versions.crossplane}`]: image(
      [layer("crossplane", { copies: crossplane, scratch: ["tmp"] })],
      { Entrypoint: ["/bin/crossplane"], User: "65532" },
    ),
    [provisionerName![1]!]: image([layer("provisioner", { copies: provisioner })], { Cmd: ["local-path-provisioner"] }),
  });
}

/** Every image in the lab's registry, by its public name less the registry's. */
export const publicImages = once(async (): Promise<Record<string, Image>> => {
  const [fromDebian, fromGo] = await together([debianImages(), goImages()]);
  return { ...fromDebian, ...fromGo };
});
