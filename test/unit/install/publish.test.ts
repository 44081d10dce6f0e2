// Docker and the registry are stand-ins here. Every end-to-end test installs through the real ones.
import { readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";
import { extract } from "tar-stream";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { dockerLogin } from "../../../src/cli/installation/docker-login.ts";
import { Publisher } from "../../../src/cli/installation/publish.ts";
import { type Artifact, type Release, repository } from "../../../src/cli/installation/release.ts";
import { digestOf } from "../../../src/oci/manifest.ts";
import { useScratch } from "../cli/support.ts";
import { standInRegistry } from "./stand-in-registry.ts";

const scratch = useScratch();
const BASE = "the base layer";

// It can be given no path, as under snap. Its base layer is compressed, as in Docker's containerd store.
const DOCKER = `#!/bin/sh
case "$*" in *"$HOME"*) exit 1 ;; esac
cd "$HOME/docker"
case $1 in
build) cat >context.tar ;;
save)
  shift
  for name; do
    architecture=\${name##*-}
    echo "$architecture" >"$architecture.tar"
    echo "{\\"architecture\\": \\"$architecture\\", \\"os\\": \\"linux\\", \\"rootfs\\": {\\"diff_ids\\": [\\"a\\", \\"b\\"]}}" >"$architecture.json"
    saved="\${saved:+$saved,}{\\"RepoTags\\": [\\"$name\\"], \\"Config\\": \\"$architecture.json\\", \\"Layers\\": [\\"base\\", \\"$architecture.tar\\"]}"
  done
  echo "[$saved]" >manifest.json
  tar -cf - .
  ;;
esac`;

beforeEach(() => {
  scratch.write("bin/docker", DOCKER, 0o755);
  scratch.write("docker/base", gzipSync(BASE));
  scratch.write("tmp/.keep", "");
  vi.stubEnv("PATH", [join(scratch.home, "bin"), process.env.PATH].join(delimiter));
  vi.stubEnv("TMPDIR", join(scratch.home, "tmp"));
  vi.stubEnv("DOCKER_CONFIG", "");
});

function releaseFor(atHome: string[], agent = atHome): Release {
  const image = (architectures: string[]) => ({ architectures, buildArguments: {}, files: new Map() });
  const documents = ["kind: Function", "kind: CustomResourceDefinition\n"];
  const runtime = { image: image(atHome), documents };
  return {
    recipes: {
      ...{ function: runtime, provider: runtime, configuration: { documents } },
      ...{ gateway: { image: image(atHome) }, agent: { image: image(agent) } },
    },
    tags: { function: "v1", provider: "v1", configuration: "v1", gateway: "v1", agent: "v1" },
  };
}

async function setUp(account?: string) {
  const registry = await standInRegistry(account);
  const stored = (artifact: Artifact, path: string) => registry.files.get(`${repository(artifact)}/${path}`)!;
  const json = (artifact: Artifact, path = "manifests/v1") => JSON.parse(stored(artifact, path).toString());
  async function publish(release = releaseFor(["amd64"])) {
    const publisher = new Publisher(registry.address, release);
    const missing = await publisher.missing();
    await publisher.publish(missing);
    return missing.map(({ artifact, architecture }) => `${artifact} ${architecture}`);
  }
  return { registry, stored, json, publish };
}

it("makes a package of an image and its documents, and of documents alone", async () => {
  const { stored, json, publish } = await setUp();
  await publish(releaseFor(["arm64"]));
  for (const [artifact, below] of [
    ["function", [BASE, "arm64\n"]],
    ["configuration", []],
  ] as const) {
    // Not an index, in which Crossplane would look for amd64.
    const { config, layers } = json(artifact);
    const contents = layers.map(({ digest }: { digest: string }) => gunzipSync(stored(artifact, `blobs/${digest}`)));
    const archive = contents.pop();
    expect(contents.map(String)).toEqual(below);
    expect(layers.at(-1).annotations).toEqual({ "io.crossplane.xpkg": "base" });
    expect(json(artifact, `blobs/${config.digest}`).rootfs.diff_ids.slice(below.length)).toEqual([digestOf(archive)]);

    const tar = extract();
    tar.end(archive);
    const files = [];
    for await (const entry of tar) files.push([entry.header.name, String(await buffer(entry))]);
    expect(files).toEqual([["package.yaml", "kind: Function\n---\nkind: CustomResourceDefinition\n"]]);
  }
  expect(readdirSync(join(scratch.home, "tmp"))).toEqual([".keep"]);
});

it("sends each blob once, and nothing the second time", async () => {
  const { registry, publish } = await setUp();
  expect(await publish()).toHaveLength(5);
  const blobs = [...registry.files.keys()].filter((path) => path.includes("/blobs/"));
  expect(registry.uploads).toBe(new Set(blobs.map((path) => path.split("/").at(-1))).size);
  expect(await publish()).toEqual([]);
});

it("adds a platform to the agent's tag, and leaves the other's image as it is", async () => {
  const { stored, json, publish } = await setUp();
  await publish();
  const before = digestOf(stored("agent", "manifests/v1"));
  expect(await publish(releaseFor(["amd64"], ["amd64", "arm64"]))).toEqual(["agent arm64"]);
  expect(json("agent").manifests).toMatchObject([
    { platform: { architecture: "amd64" }, digest: before },
    { platform: { architecture: "arm64" } },
  ]);
});

it("tries again after a registry's passing failure", async () => {
  const { registry, publish } = await setUp();
  registry.failures = 1;
  await publish();
  expect(await publish()).toEqual([]);
});

it("shows why a build failed, and leaves no files", async () => {
  const shown = vi.spyOn(console, "error").mockImplementation(() => undefined);
  const { registry, publish } = await setUp();
  scratch.write("bin/docker", '#!/bin/sh\n[ "$1" != build ] || { echo no base image; exit 1; }', 0o755);
  await expect(publish()).rejects.toMatchObject({ reason: "ToolFailed" });
  expect(shown).toHaveBeenCalledWith("no base image");
  expect([registry.files.size, readdirSync(join(scratch.home, "tmp"))]).toEqual([0, [".keep"]]);
});

describe("a registry that wants an account", () => {
  const ACCOUNT = "me:pass:word";
  const helper = (login: object) =>
    scratch.write("bin/docker-credential-ring", `#!/bin/sh\necho '${JSON.stringify(login)}'`, 0o755);

  it.each<[string, (address: string) => object]>([
    ["in the file", (address) => ({ auths: { [`https://${address}/v2/`]: { auth: btoa(ACCOUNT) } } })],
    ["as a refresh token", (address) => ({ auths: { [address]: { auth: btoa("0:"), identitytoken: "refresh" } } })],
    ["in a store", () => (helper({ Username: "me", Secret: "pass:word" }), { credsStore: "ring" })],
    [
      "with its own helper",
      (address) => (
        helper({ Username: "<token>", Secret: "refresh" }),
        { credsStore: "no", credHelpers: { [address]: "ring" } }
      ),
    ],
  ])("gets the login that Docker keeps %s", async (_where, settings) => {
    const { registry, publish } = await setUp(ACCOUNT);
    scratch.write(".docker/config.json", `\uFEFF${JSON.stringify(settings(registry.address))}\r\n`);
    await publish();
    expect(await publish()).toEqual([]);
  });

  it("gets no other registry's login, and says how to log in", async () => {
    const { registry, publish } = await setUp(ACCOUNT);
    scratch.write(".docker/config.json", JSON.stringify({ auths: { "r.example.com": { auth: btoa(ACCOUNT) } } }));
    await expect(publish()).rejects.toMatchObject({
      reason: "PushFailed",
      remedy: expect.stringContaining(`docker login ${registry.address}`),
    });
  });

  it("names a file of Docker's that it cannot read", async () => {
    const { publish } = await setUp(ACCOUNT);
    scratch.write(".docker/config.json", '{"auths": {},}');
    await expect(publish()).rejects.toMatchObject({ problem: expect.stringMatching(/config\.json is not the JSON/) });
  });

  it("is Docker Hub, whose login has a key of its own", async () => {
    scratch.write(
      ".docker/config.json",
      JSON.stringify({ auths: { "https://index.docker.io/v1/": { auth: btoa("a:b") } } }),
    );
    expect(await dockerLogin("docker.io")).toEqual({ username: "a", password: "b" });
  });
});
