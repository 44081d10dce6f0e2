import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { startServer, type FunctionServer } from "../../../src/function/server.ts";
import { newAuthority } from "./certificates.ts";
import { call, fromStruct, message, request, toStruct } from "./wire.ts";

const log = pino({ level: "silent" });
const address = "127.0.0.1:0";
const [WARNING, FATAL, FALSE, COMPOSITE_AND_CLAIM] = [2, 1, 3, 2];

describe("on the wire", () => {
  let server: FunctionServer;
  beforeAll(async () => void (server = await startServer({ address, metricsAddress: address, insecure: true }, log)));
  afterAll(() => server.stop());
  const send = (payload: Uint8Array) => call(`http://127.0.0.1:${server.port}`, payload);
  const twice = async (spec: object) => send(request(spec, [...(await send(request(spec))).one(5).map(2).keys()]));
  const api = { name: "api", image: "api:1", args: ["-v", "-v"] };

  it("asks who has a name before it uses it", async () => {
    const response = await send(request({ workloads: [api] }));
    const byName = [...response.one(5).map(2).values()].filter((selector) => selector.bytes(3));
    const selectors = byName.map((selector) => `${selector.text(2)}/${selector.text(3)}`);
    expect(selectors).toEqual(expect.arrayContaining(["Deployment/api", "Service/api"]));
    expect(response.one(2).map(2).size).toBe(0);
  });

  it("returns the tag, a TTL, the objects, the status and the conditions", async () => {
    const response = await twice({ workloads: [api] });
    expect([response.one(1).text(1), response.one(1).one(2).number(1)]).toEqual(["the-tag", 30]);
    const deployment = fromStruct(response.one(2).map(2).get("deployment.apps/api")!.bytes(1));
    expect(deployment).toMatchObject({ spec: { replicas: 1, template: { spec: { enableServiceLinks: false } } } });
    expect(deployment).toHaveProperty("spec.template.spec.containers", [api]);
    expect(fromStruct(response.one(2).one(1).bytes(1))).toMatchObject({ status: { environment: "shop.alice" } });
    expect(response.all(6).map((condition) => condition.number(5))).toEqual(Array(6).fill(COMPOSITE_AND_CLAIM));
  });

  it("sends a refusal to the Claim, as a condition and a warning", async () => {
    const response = await send(request({ workloads: [api, api] }));
    expect([response.one(6).number(2), response.one(6).text(3)]).toEqual([FALSE, "DuplicateName"]);
    expect([response.one(3).number(1), response.one(3).number(4)]).toEqual([WARNING, COMPOSITE_AND_CLAIM]);
  });

  it("reads a request over 4 MiB, and is fatal where the response would be", async () => {
    const manifest = {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "big" },
      data: { a: "x".repeat(4_300_000) },
    };
    // No Claim of this size can be stored, but an earlier step of the pipeline can want such an object.
    const earlier = message([3, message([2, message([1, "big"], [2, message([1, toStruct(manifest)])])])]);
    const response = await send(Buffer.concat([request({}), earlier]));
    expect([response.one(3).number(1), response.one(6).text(3)]).toEqual([FATAL, "EnvironmentTooLarge"]);
  });

  it("is fatal on a request with no XR, and counts it", async () => {
    expect((await send(message())).one(3).number(1)).toBe(FATAL);
    const metrics = await (await fetch(`http://127.0.0.1:${server.metricsPort}/metrics`)).text();
    expect(metrics).toMatch(/^devenv_function_run_seconds_count\{result="fatal"\} [1-9]/m);
  });

  it.each([
    ["a port in use", () => ({ address: `127.0.0.1:${server.port}`, insecure: true })],
    ["no certificates", () => ({ address })],
    ["missing certificates", () => ({ address, tlsServerCertsDir: join(tmpdir(), "no-such-folder") })],
  ])("refuses to start with %s", async (_name, options) => {
    await expect(startServer(options(), log)).rejects.toMatchObject({ reason: "FunctionCannotServe" });
  });
});

describe("mutual TLS", async () => {
  const [ours, theirs] = await Promise.all([newAuthority(), newAuthority()]);
  let server: FunctionServer;
  let folder: string;
  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), "devenv-tls-"));
    const { key, cert } = await ours.issue("serverAuth");
    const files = { "tls.key": key, "tls.crt": cert, "ca.crt": ours.ca };
    await Promise.all(Object.entries(files).map(([name, content]) => writeFile(join(folder, name), content)));
    server = await startServer({ address, tlsServerCertsDir: folder }, log);
  });
  afterAll(() => Promise.all([server.stop(), rm(folder, { recursive: true })]));
  // Node cannot verify a certificate of this shape, so the test's client does not try.
  const callAs = (client: object) =>
    call(`https://127.0.0.1:${server.port}`, request({}), { ...client, rejectUnauthorized: false });

  it.each([
    ["no certificate", async () => ({})],
    ["a server's certificate", () => ours.issue("serverAuth")],
    ["a certificate with no usage", () => ours.issue()],
    ["an expired certificate", () => ours.issue("clientAuth", -2, -1)],
    ["a certificate not yet valid", () => ours.issue("clientAuth", 1, 2)],
    ["another CA's certificate", () => theirs.issue("clientAuth")],
  ])("refuses %s, and goes on serving Crossplane", async (_name, client) => {
    await expect(callAs(await client())).rejects.toThrow();
    expect((await callAs(await ours.issue("clientAuth"))).one(1).text(1)).toBe("the-tag");
  });

  it("refuses plain text", async () => {
    await expect(call(`http://127.0.0.1:${server.port}`, request({}))).rejects.toThrow();
  });
});

it("logs JSON, and exits cleanly on SIGTERM", async () => {
  const flags = ["--insecure", "--address", address, "--metrics-address", ""];
  const child = spawn(process.execPath, ["--import", "tsx", "src/function/main.ts", ...flags]);
  const [line] = await once(child.stdout, "data");
  child.kill("SIGTERM");
  expect(JSON.parse(line)).toMatchObject({ msg: "Serving", mutualTls: false });
  expect(await once(child, "exit")).toEqual([0, null]);
});
