import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { Command } from "commander";
import { beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { registerInstallCommands } from "../../../src/cli/install/commands.ts";
import { archiveOf } from "../../../src/cli/installation/build.ts";
import { cachedPath, downloadFor, thisPlatform } from "../../../src/cli/tools/fetch.ts";
import { BUILDX, HELM, KIND, PLATFORMS, type Pin } from "../../../src/cli/tools/pins.ts";
import { findBuilder, findTool, probe, requireDocker, runTool } from "../../../src/cli/tools/tools.ts";
import { useScratch } from "../cli/support.ts";

const scratch = useScratch();
const standIn = (tool: string, script = "exit 0") => scratch.write(`bin/${tool}`, `#!/bin/sh\n${script}\n`, 0o755);

beforeEach(() => {
  vi.stubEnv("PATH", join(scratch.home, "bin"));
  vi.stubEnv("XDG_CACHE_HOME", "");
});

function install(...flags: string[]) {
  const program = new Command().exitOverride().configureOutput({ writeErr: () => undefined });
  registerInstallCommands(program);
  return program.parseAsync(["install", `--kubeconfig=${join(scratch.home, "absent")}`, ...flags], { from: "user" });
}

describe("install", () => {
  it("needs no program but Docker before it looks for the cluster", async () => {
    await expect(install()).rejects.toMatchObject({ reason: "ToolMissing", problem: "Docker is not on PATH" });
    standIn("docker");
    await expect(install()).rejects.toMatchObject({ reason: "KubeconfigUnusable" });
  });

  it.each([
    ["--registry=localhost:5000", "with a dot"],
    ["--registry=https://r.example.com", "no scheme"],
    ["--agent-platform=linux/riscv64", "linux/arm64"],
    ["--registry-mirror=docker.io", "REGISTRY=URL"],
    ["--apt-mirror=deb.example.com", "http://"],
    ["--http-proxy=http://me:secret@proxy.example.com", "no login"],
    ["--timeout=10", "90s"],
  ])("refuses %s with a hint", async (flag, hint) => {
    await expect(install(flag)).rejects.toThrow(hint);
  });
});

it("tells a Docker that does not answer from a missing one", async () => {
  standIn("docker", '[ "$1" != version ]');
  await expect(requireDocker()).rejects.toMatchObject({ problem: "Docker's daemon does not answer" });
});

it("shows what a failing tool said", async () => {
  const shown = vi.spyOn(console, "error").mockImplementation(() => undefined);
  standIn("helm", "echo no such chart >&2; exit 1");
  await expect(runTool(["helm"], { purpose: "install Crossplane" })).rejects.toMatchObject({ reason: "ToolFailed" });
  expect(shown).toHaveBeenCalledWith("no such chart");
});

describe("a tool that is not installed", () => {
  const PROGRAM = "#!/bin/sh\necho fetched\n";

  /** A mirror with a stand-in for a release, and that release's pin with the stand-in's digest. */
  async function mirrorOf(real: Pin) {
    const file = real.inArchive ? gzipSync(await archiveOf([[`${thisPlatform()}/helm`, PROGRAM]])) : PROGRAM;
    const digest = createHash("sha256").update(file).digest("hex");
    const asked: string[] = [];
    const server = createServer(({ url }, response) => {
      asked.push(url!);
      if (url!.startsWith("/moved")) response.end(file);
      else response.writeHead(302, { location: `/moved${url}` }).end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const pin = { ...real, sha256: Object.fromEntries(PLATFORMS.map((name) => [name, digest])) } as Pin;
    return { pin, asked, mirror: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  }

  it.each([
    [KIND, `/kind/v0.33.0/kind-${thisPlatform()}`],
    [HELM, `/helm/v4.2.3/helm-v4.2.3-${thisPlatform()}.tar.gz`],
  ])("is fetched once into the cache, and runs (%#)", async (real, path) => {
    const { pin, asked, mirror } = await mirrorOf(real);
    const [program] = await Promise.all([findTool(pin, mirror), findTool(pin, mirror)]);
    expect(await probe([program])).toBe("fetched");
    expect(program.startsWith(join(scratch.home, ".cache"))).toBe(true);
    expect(readdirSync(dirname(program))).toEqual([pin.name]);
    expect(asked[0]).toBe(path);

    asked.length = 0;
    expect([await findTool(pin, mirror), asked]).toEqual([program, []]);
  });

  it("is refused, and not kept, if it is not the pinned release", async () => {
    const { mirror } = await mirrorOf(HELM);
    await expect(findTool(HELM, mirror)).rejects.toMatchObject({
      reason: "ToolMissing",
      problem: expect.stringContaining("is not that release"),
    });
    expect(readdirSync(dirname(cachedPath(HELM)))).toEqual([]);
  });

  it("is not fetched once it is on PATH", async () => {
    const { pin, asked, mirror } = await mirrorOf(KIND);
    standIn("kind");
    expect([await findTool(pin, mirror), asked, existsSync(cachedPath(pin))]).toEqual(["kind", [], false]);
  });

  it("builds in Docker's place, if it is Buildx", async () => {
    standIn("docker");
    expect(await findBuilder()).toEqual(["docker", "build"]);
    standIn("docker", '[ "$1" != buildx ]');
    const fetched = scratch.write(cachedPath(BUILDX).slice(scratch.home.length), PROGRAM);
    expect(await findBuilder()).toEqual([fetched, "build"]);
  });

  it("is named, on a machine for which there is no pinned release", () => {
    vi.spyOn(process, "platform", "get").mockReturnValue("freebsd");
    expect(() => downloadFor(HELM)).toThrow(/cannot be fetched for freebsd.*install helm/);
  });
});
