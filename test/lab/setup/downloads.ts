import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { versions } from "../addresses.ts";
import { run, together } from "../process.ts";
import { cached } from "./cache.ts";
import { condaTools, containerdPrograms, goPrograms, goTools } from "./tools.ts";

const checksumLine = async (file: string) => (await run(["sha256sum", basename(file)], { cwd: dirname(file) })).stdout;

async function packContainerd(folder: string, compiled: string, architecture: string) {
  const archive = `containerd-static-${versions.containerd}-linux-${architecture}.tar.gz`;
  const file = join(folder, `containerd/v${versions.containerd}`, archive);
  await mkdir(dirname(file), { recursive: true });
  const programs = Object.keys(containerdPrograms).map((name) => `bin/${name}`);
  await run(["tar", "--create", "-I", "gzip -1n", "-f", file, "-C", compiled, ...programs]);
  await writeFile(`${file}.sha256sum`, `${await checksumLine(file)}\n`);
}

/** What the lab's file server offers, laid out as upstream lays it out. */
export async function downloads() {
  const [conda, go] = await together([condaTools(), goTools()]);
  return cached({
    name: "downloads",
    title: "Packing the kubelet, containerd and the Crossplane chart",
    inputs: [conda, go, versions],
    sources: ["setup/downloads.ts"],
    async make(folder) {
      const kubelet = join(folder, `kubernetes/v${versions.kubernetes}/bin/linux/amd64/kubelet`);
      await mkdir(dirname(kubelet), { recursive: true });
      await copyFile(join(conda, "bin/kubelet"), kubelet);
      await writeFile(`${kubelet}.sha256`, (await checksumLine(kubelet)).split(" ")[0]!);

      await packContainerd(folder, go, "amd64");

      const helm = join(conda, "bin/helm");
      const charts = join(folder, "charts");
      const stamp = ["--version", versions.crossplane, "--app-version", versions.crossplane];
      await run([helm, "package", join(go, "crossplane/charts/crossplane"), ...stamp, "--destination", charts]);
      await run([helm, "repo", "index", charts]);
    },
  });
}

/** What the agent's build for arm64 downloads. */
export async function armDownloads() {
  const go = await goPrograms("go-arm64", { pins: "tools", programs: containerdPrograms, env: { GOARCH: "arm64" } });
  return cached({
    name: "downloads-arm64",
    inputs: [go, versions],
    sources: ["setup/downloads.ts"],
    make: (folder) => packContainerd(folder, go, "arm64"),
  });
}
