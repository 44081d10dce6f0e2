/** kind's node image and the images that it runs, put together as kind's own build does it. */
import { readdir, readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { versions } from "../addresses.ts";
import { containerdMirrors } from "../cluster/home-nodes.ts";
import { publicImages } from "../images/catalogue.ts";
import { image, layer, packed, settle } from "../images/layers.ts";
import type { Image } from "../images/oci.ts";
import { machineScript } from "../machine/machine.ts";
import { source, type Files } from "../paths.ts";
import { run, together } from "../process.ts";
import { extraSystem, minimalDebian } from "../setup/debian.ts";
import { condaTools, containerdPrograms, goPrograms, goTools } from "../setup/tools.ts";

const KIND = "sigs.k8s.io/kind";

/** A folder with kind and an etcd that kubeadm's flags suit, and the files of kind's node image. */
export const kindTools = () =>
  goPrograms("go-kind", {
    pins: "kind",
    programs: { kind: KIND, etcd: "go.etcd.io/etcd/server/v3" },
    files: [
      { module: KIND, from: "images/base/files", to: "base" },
      ...["cni", "storage"].map((name) => ({
        module: KIND,
        from: `pkg/build/nodeimage/const_${name}.go`,
        to: `${name}.go`,
      })),
    ],
  });

const nodeSystem = async () =>
  extraSystem("kind", [await minimalDebian()], {
    packages:
      "systemd conntrack iptables nftables iproute2 ethtool kmod pigz ca-certificates curl jq procps runc containernetworking-plugins",
    // As in kind's image, systemd starts next to nothing. Nor does it mount the kernel's own file systems here.
    after: `cd /usr/lib/systemd/system
      rm -f multi-user.target.wants/* local-fs.target.wants/* /etc/systemd/system/*.wants/*
      cd sysinit.target.wants
      rm -f ./*mount systemd-tmpfiles-setup.service systemd-binfmt.service systemd-modules-load.service
      echo ReadKMsg=no >>/etc/systemd/journald.conf`,
  });

/** The manifest in one of kind's Go files, and the images that it names. */
async function manifestIn(file: string) {
  const text = await readFile(file, "utf8");
  const images = new Map([...text.matchAll(/^const (\w+Image) = "(.*)"/gm)].map(([, name, value]) => [name, value!]));
  const quoted = /Manifest = `(.*)`/s.exec(text)![1]!;
  return { yaml: quoted.replace(/` \+ (\w+) \+ `/g, (_, name) => images.get(name)!), images: [...images.values()] };
}

async function filesUnder(folder: string): Promise<Files> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(
    await together(paths.map(async (path) => [relative(folder, path), await readFile(path, "utf8")])),
  );
}

async function nodeImage(kind: string, manifests: { cni: string; storage: string }) {
  const [conda, go, system] = await together([condaTools(), goTools(), nodeSystem()]);
  const base = await filesUnder(join(kind, "base"));
  const spec = JSON.parse((await run([join(go, "bin/ctr"), "oci", "spec"])).stdout);
  delete spec.process.rlimits;
  spec.hooks = { createContainer: [{ path: "/kind/bin/mount-product-files.sh" }] };

  const copies = Object.fromEntries([
    ...["kubeadm", "kubelet", "kubectl"].map((name) => [`usr/bin/${name}`, join(conda, "bin", name)]),
    ...Object.keys(containerdPrograms).map((name) => [`usr/local/bin/${name}`, join(go, "bin", name)]),
  ]);
  const files = {
    ...base,
    "etc/containerd/cri-base.json": JSON.stringify(spec),
    "etc/kubernetes/manifests/.keep": "",
    "kind/version": `v${versions.kubernetes}`,
    "kind/manifests/default-cni.yaml": manifests.cni,
    "kind/manifests/default-storage.yaml": manifests.storage,

    // The rest is the lab's: where images come from, and its guard.
    ...containerdMirrors,
    "etc/containerd/config.toml": base["etc/containerd/config.toml"]!.replace(
      "restrict_oom_score_adj = false",
      'restrict_oom_score_adj = true\n  registry.config_path = "/etc/containerd/certs.d"',
    ),
    "etc/lab/guard": await readFile(source("kind/guard.sh"), "utf8"),
    "etc/lab/kubelet-settings": await machineScript("kubelet-settings.sh"),
    "usr/local/sbin/runc": await machineScript("guarded-runc.sh"),
  };
  const enabled = ["kubelet", "containerd", "undo-mount-hacks"].map((unit) => [
    `etc/systemd/system/multi-user.target.wants/${unit}.service`,
    `../${unit}.service`,
  ]);
  const links = {
    "usr/sbin/init": "/usr/lib/systemd/systemd",
    "opt/cni/bin": "/usr/lib/cni",
    ...Object.fromEntries(enabled),
  };
  return image([...packed(system), layer("kind-programs", { copies }), layer("kind-files", { files, links })], {
    Entrypoint: ["/etc/lab/guard", "/usr/local/bin/entrypoint", "/sbin/init"],
    Env: ["container=docker"],
    StopSignal: "SIGRTMIN+3",
  });
}

const withoutRegistry = (name: string) => name.slice(name.indexOf("/") + 1);

// conda-forge's CoreDNS is older than the options that kubeadm gives its cache.
const COREDNS = `#!/bin/sh
sed '/cache 30 {/,/}/c cache 5' "$2" >/dev/shm/Corefile
exec /coredns -conf /dev/shm/Corefile
`;

/** By their public names, less the registry's. The node pulls the others, which kind's own image has built in. */
export async function kindImages(): Promise<Record<string, Image>> {
  const [kind, conda, debian, known] = await together([kindTools(), condaTools(), minimalDebian(), publicImages()]);
  const [cni, storage] = await together(["cni.go", "storage.go"].map((file) => manifestIn(join(kind, file))));
  const list = ["config", "images", "list", `--kubernetes-version=v${versions.kubernetes}`];
  const needed = [
    ...(await run([join(conda, "bin/kubeadm"), ...list])).stdout.split("\n"),
    ...cni!.images,
    ...storage!.images,
  ].map(withoutRegistry);

  const like = (part: string) => Object.entries(known).find(([name]) => name.includes(part))![1];
  const onDebian = (name: string, folder: string) =>
    image([...packed([debian]), layer(name, { copies: { [`usr/local/bin/${name}`]: join(folder, "bin", name) } })], {});
  const start = await layer("coredns-start", { files: { start: COREDNS } });
  const coredns = {
    layers: [...like("busybox").layers, ...like("coredns").layers, start],
    config: { ...like("coredns").config, Entrypoint: ["/start"] },
  };
  const makers: Record<string, () => Image | Promise<Image>> = {
    "kube-apiserver": () => onDebian("kube-apiserver", conda),
    "kube-controller-manager": () => onDebian("kube-controller-manager", conda),
    "kube-scheduler": () => onDebian("kube-scheduler", conda),
    "kube-proxy": () => like("kube-proxy"),
    etcd: () => onDebian("etcd", kind),
    pause: () => like("pause"),
    "coredns/coredns": () => coredns,
    "kindest/kindnetd": () => like("lab/cni"),
    "kindest/local-path-provisioner": () => like("local-path-provisioner"),
    "kindest/local-path-helper": () => like("busybox"),
  };
  return settle({
    [`kindest/node:v${versions.kubernetes}`]: nodeImage(kind, { cni: cni!.yaml, storage: storage!.yaml }),
    ...Object.fromEntries(needed.map((name) => [name, Promise.resolve(makers[name.split(":")[0]!]!())])),
  });
}
