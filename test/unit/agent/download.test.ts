import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Downloads } from "../../../src/agent/download.ts";
import { kubelet } from "../../../src/agent/kubelet.ts";
import type { NodeConfig } from "../../../src/api/agent.ts";

const PROGRAM = "a kubelet";

/** A mirror of Kubernetes' releases, and an agent's folder of downloads. */
async function setUp() {
  const mirror = { state: "good" as "good" | "damaged" | "cut short" | "down", fetches: 0 };
  const server = createServer(({ url = "", socket }, response) => {
    if (mirror.state === "down") return void socket.destroy();
    if (url.endsWith(".sha256")) return void response.end(createHash("sha256").update(PROGRAM).digest("hex"));
    mirror.fetches++;
    if (mirror.state === "cut short") response.writeHead(200, { "content-length": 99 }).write("a", () => socket.end());
    else response.end(mirror.state === "damaged" ? "something else" : PROGRAM);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const folder = await mkdtemp(join(tmpdir(), "downloads-"));
  onTestFinished(async () => {
    server.close();
    await rm(folder, { recursive: true });
  });

  const agent = {
    seconds: 0,
    downloads: new Downloads(folder, (): number => agent.seconds * 1000),
    restart: () => void (agent.downloads = new Downloads(folder)),
    async runs(version: string, path = "release") {
      const binarySource = `http://127.0.0.1:${(server.address() as AddressInfo).port}/${path}`;
      const program = await agent.downloads.program(kubelet, { version, binarySource } as NodeConfig);
      return program && relative(folder, program);
    },
    versions: async () => (await readdir(folder)).filter((name) => name.startsWith("v")).sort(),
  };
  return { mirror, agent, folder };
}

test.each(["damaged", "cut short"] as const)("a download that is %s is repeated ever more rarely", async (state) => {
  const { mirror, agent, folder } = await setUp();
  mirror.state = state;
  const fetchedAt: number[] = [];
  for (; agent.seconds < 2000 && fetchedAt.length < 10; agent.seconds += 5) {
    expect(await agent.runs("v1")).toBeUndefined();
    expect(agent.downloads.problem).toMatch(state === "damaged" ? "does not match" : /kubelet: other side closed$/);
    if (mirror.fetches > fetchedAt.length) fetchedAt.push(agent.seconds);
  }
  expect(fetchedAt).toEqual([0, 10, 30, 70, 150, 310, 630, 1230, 1830]);
  expect(await readdir(folder)).toEqual([]);

  mirror.state = "good";
  agent.seconds += 600;
  expect([await agent.runs("v1"), agent.downloads.problem]).toEqual(["v1/kubelet", undefined]);
});

test.each([
  ["version", "v2", "release"],
  ["source", "v1", "other"],
])("another %s is tried at once", async (_what, version, path) => {
  const { mirror, agent } = await setUp();
  mirror.state = "damaged";
  await agent.runs("v1");
  mirror.state = "good";
  expect(await agent.runs(version, path)).toBe(`${version}/kubelet`);
});

test("a source that could not be reached is tried again at once", async () => {
  const { mirror, agent } = await setUp();
  mirror.state = "down";
  for (let attempt = 0; attempt < 3; attempt++) expect(await agent.runs("v1")).toBeUndefined();
  mirror.state = "good";
  expect(await agent.runs("v1")).toBe("v1/kubelet");
});

test("a rollback needs no download, and only two versions are kept", async () => {
  const { mirror, agent } = await setUp();
  for (const version of ["v1", "v2", "v3"]) await agent.runs(version);
  expect(await agent.versions()).toEqual(["v2", "v3"]);
  mirror.state = "down";
  expect([await agent.runs("v2"), agent.downloads.problem]).toEqual(["v2/kubelet", undefined]);

  mirror.state = "good";
  agent.restart();
  await agent.runs("v4");
  expect(await agent.versions()).toEqual(["v2", "v4"]);
});

test.each([
  [["v1", "v2"], "v2"],
  [["v1", "v2", "v1"], "v1"],
])("after running %j, a version that cannot be fetched leaves %s running", async (history, expected) => {
  const { mirror, agent } = await setUp();
  for (const version of history) await agent.runs(version);
  mirror.state = "down";
  agent.restart();
  expect(await agent.runs("v3")).toBe(`${expected}/kubelet`);
  expect(agent.downloads.problem).toContain("/v3/");
});

test("the program that an earlier release downloaded counts as the previous one", async () => {
  const { mirror, agent, folder } = await setUp();
  for (const version of ["v0", "v1"]) await mkdir(join(folder, version));
  await writeFile(join(folder, "v1/kubelet"), PROGRAM);
  mirror.state = "down";
  expect(await agent.runs("v2")).toBe("v1/kubelet");
  mirror.state = "good";
  await agent.runs("v2");
  expect(await agent.versions()).toEqual(["v1", "v2"]);
});
