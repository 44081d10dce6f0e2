import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { extract } from "tar-stream";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseImageName } from "../../../src/api/image-names.ts";
import { originOf } from "../../../src/oci/repository.ts";
import { providerConfigSpecSchema } from "../../../src/api/provider-config.ts";
import { AgentImages } from "../../../src/provider/node-join/agent-image.ts";

import { faultOf } from "../host/fixtures.ts";

const settings = providerConfigSpecSchema.parse({});
const layerOf = (architecture: string) => architecture.repeat(50_000);

/** A registry on loopback that wants an anonymous token. The tag `all` is an index, and `one` an amd64 image. */
async function standInRegistry() {
  const files = new Map<string, string>();
  const store = (kind: string, content: string) => {
    const digest = `sha256:${createHash("sha256").update(content).digest("hex")}`;
    files.set(`${kind}/${digest}`, content);
    return { digest, size: content.length };
  };
  const manifest = (architecture: string) =>
    JSON.stringify({
      config: store("blobs", JSON.stringify({ architecture })),
      layers: ["empty", layerOf(architecture), "empty"].map((content) => store("blobs", content)),
    });
  const manifests = ["amd64", "arm64"].map((architecture) => ({
    ...store("manifests", manifest(architecture)),
    platform: { architecture },
  }));
  files.set("manifests/all", JSON.stringify({ manifests })).set("manifests/one", manifest("amd64"));

  const server = createServer(({ url, headers }, response) => {
    const content = files.get(url!.replace("/v2/devenv/agent/", ""));
    const challenge = `Bearer realm="http://${headers.host}/token",scope="pull"`;
    if (url === "/token?scope=pull") response.end('{"token":"anonymous"}');
    else if (headers.authorization !== "Bearer anonymous")
      response.writeHead(401, { "www-authenticate": challenge }).end();
    else response.writeHead(content ? 200 : 404, { connection: "close" }).end(content);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const repository = `127.0.0.1:${(server.address() as AddressInfo).port}/devenv/agent`;
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return { files, stop, images: (tag: string) => new AgentImages(`${repository}:${tag}`) };
}

const archiveOf = async (images: AgentImages, architecture = "amd64") =>
  buffer((await images.open(settings, architecture, new AbortController().signal)) as Readable);

async function unpack(images: AgentImages, architecture: string) {
  const tar = extract();
  tar.end(await archiveOf(images, architecture));
  const entries = new Map<string, string>();
  for await (const entry of tar) {
    expect(entries.has(entry.header.name)).toBe(false);
    entries.set(entry.header.name, (await buffer(entry)).toString());
  }
  return entries;
}

describe("streaming", () => {
  test.each([
    ["all", "arm64"],
    ["one", "amd64"],
  ])("the tag %s gives an archive for `docker load` on %s", async (tag, architecture) => {
    const images = (await standInRegistry()).images(tag);
    const image = await images.find(settings, architecture);
    const entries = await unpack(images, architecture);
    const [{ Config, RepoTags, Layers }] = JSON.parse(entries.get("manifest.json")!);
    expect(RepoTags).toEqual([image.name]);
    expect(JSON.parse(entries.get(Config)!)).toEqual({ architecture });
    expect(Layers.map((name: string) => entries.get(name))).toEqual(["empty", layerOf(architecture), "empty"]);
  });

  test("its name follows its content, and not its tag", async () => {
    const { images } = await standInRegistry();
    const name = async (tag: string, architecture: string) => (await images(tag).find(settings, architecture)).name;
    expect(await name("one", "amd64")).toBe(await name("all", "amd64"));
    expect(await name("all", "arm64")).not.toBe(await name("all", "amd64"));
  });

  test.each([
    ["one", "arm64", "not built for the host's architecture, arm64"],
    ["all", "riscv64", "not built for the host's architecture, riscv64"],
    ["none", "amd64", "answers 404"],
  ])("the tag %s on %s is refused", async (tag, architecture, words) => {
    const { images } = await standInRegistry();
    expect((await faultOf(() => images(tag).find(settings, architecture))).problem).toContain(words);
  });

  test("a poll needs no registry, and one that is away is named as the cause", async () => {
    const registry = await standInRegistry();
    const images = registry.images("one");
    const image = await images.find(settings, "amd64");
    registry.stop();
    expect(await images.find(settings, "amd64")).toBe(image);
    expect((await faultOf(() => archiveOf(images))).problem).toMatch(/ECONNREFUSED|ECONNRESET|other side closed/);
  });

  test("a layer that is cut short fails the archive", async () => {
    const { files, images } = await standInRegistry();
    for (const [path, content] of files) if (content === layerOf("amd64")) files.set(path, "short");
    await expect(archiveOf(images("one"))).rejects.toThrow();
  });
});

describe("references", () => {
  test.each([
    ["10.96.7.7:5000/devenv/agent:1.0", "http://10.96.7.7:5000", "devenv/agent", "1.0"],
    ["localhost:5000/agent", "http://localhost:5000", "agent", "latest"],
    ["203.0.113.7/agent:1", "https://203.0.113.7", "agent", "1"],
    ["localhost.example/a/b:1@sha256:ab", "https://localhost.example", "a/b", "sha256:ab"],
    ["acme/agent:1", "https://registry-1.docker.io", "acme/agent", "1"],
    ["index.docker.io/acme/agent:1", "https://registry-1.docker.io", "acme/agent", "1"],
    ["docker.io/agent", "https://registry-1.docker.io", "library/agent", "latest"],
  ])("%s", (reference, origin, repository, version) => {
    const name = parseImageName(reference)!;
    expect([originOf(name.registry), name.repository, name.digest ?? name.tag]).toEqual([origin, repository, version]);
  });

  test.each(["", "https://registry.example/agent:1", "agent 1", "--help"])("%j is none", async (reference) => {
    expect((await faultOf(() => new AgentImages(reference).find(settings, "amd64"))).problem).toContain(
      "is no image reference",
    );
  });
});
