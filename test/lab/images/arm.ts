/** All that a build for arm64 needs in the lab, where nothing can run arm64 but qemu-user, when it is called by name. */
import { join } from "node:path";
import { registry, urls } from "../addresses.ts";
import { serveFiles } from "../machine/internet.ts";
import { onLaptop } from "../machine/laptop.ts";
import { inLab, source } from "../paths.ts";
import { armRepository, debianPackage } from "../setup/debian.ts";
import { armDownloads } from "../setup/downloads.ts";

/** Gives the name of a base image that has both platforms, and the path of the emulator. */
export async function provideArm() {
  await serveFiles("debian", await armRepository());
  await serveFiles("downloads", await armDownloads());

  const [name, archive] = ["lab/node", inLab("arm-base.tar")];
  const flags = ["--platform=linux/arm64", `--build-arg=APT_MIRROR=${urls.apt}`, `--tag=${name}:arm64`];
  await onLaptop(["docker", "build", ...flags, `--file=${source("images/arm-base.Dockerfile")}`, source("../..")]);
  await onLaptop(["docker", "save", `--output=${archive}`, `${name}:arm64`]);
  await onLaptop(["docker", "rmi", `${name}:arm64`]);
  await onLaptop(["crane", "push", archive, `${registry}/${name}:arm64`]);
  const manifests = ["library/node:24-trixie-slim", `${name}:arm64`].map((each) => `--manifest=${registry}/${each}`);
  await onLaptop(["crane", "index", "append", ...manifests, `--tag=${registry}/${name}:both`]);
  return { baseImage: `${name}:both`, qemu: join(await debianPackage("qemu-user"), "usr/bin/qemu-aarch64") };
}
