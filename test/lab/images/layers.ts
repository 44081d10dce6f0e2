/** Puts images together from files in the cache. */
import { cp, mkdir, symlink } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { writeFiles, type Files } from "../paths.ts";
import { run, together } from "../process.ts";
import { cached } from "../setup/cache.ts";
import type { Layers } from "../setup/debian.ts";
import { packLayer, type Image, type ImageConfig } from "./oci.ts";

export const searchPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

export interface Contents {
  /** Sources in the cache, by their path in the image. */
  copies?: Record<string, string>;
  files?: Files;
  links?: Record<string, string>;
  /** Folders that anyone may write to. */
  scratch?: string[];
}

export const layer = (name: string, contents: Contents) =>
  cached({
    name: `layer-${name}`,
    title: `Packing the ${name} layer`,
    inputs: contents,
    sources: ["images/oci.ts"],
    async make(folder) {
      const root = join(folder, "../root");
      await mkdir(root);
      for (const [to, from] of Object.entries(contents.copies ?? {})) {
        await cp(from, join(root, to), { recursive: true, dereference: true });
      }
      await writeFiles(root, contents.files ?? {});
      for (const [path, target] of Object.entries(contents.links ?? {})) {
        await mkdir(dirname(join(root, path)), { recursive: true });
        await symlink(target, join(root, path));
      }
      await run(["chmod", "-R", "u+w,a+rX", root]);
      for (const path of contents.scratch ?? []) await run(["install", "-d", "-m", "1777", join(root, path)]);
      await packLayer(root, folder);
    },
  });

export const packed = (system: Layers) =>
  system.map((root) =>
    cached({
      name: "layer",
      title: `Packing ${basename(root).replace(/-\w+$/, "")}`,
      inputs: root,
      sources: ["images/oci.ts"],
      make: (folder) => packLayer(root, folder),
    }),
  );

export async function image(layers: Promise<string>[], config: ImageConfig, path = searchPath): Promise<Image> {
  return { layers: await together(layers), config: { ...config, Env: [`PATH=${path}`, ...(config.Env ?? [])] } };
}

export async function settle(images: Record<string, Promise<Image>>) {
  const built = await together(Object.values(images));
  return Object.fromEntries(Object.keys(images).map((name, index) => [name, built[index]!]));
}
