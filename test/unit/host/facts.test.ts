import { describe, expect, test } from "vitest";
import { containerDrift, createArguments, hidesTheAgent, type ContainerSpec } from "../../../src/host/container.ts";
import { parseReport } from "../../../src/api/agent-report.ts";
import { parseFacts, type ContainerFacts, type HostFacts } from "../../../src/host/facts.ts";
import { agentReport, containerSpec, facts, GIB } from "./fixtures.ts";

/** What Docker would say of a container made from the spec. */
const containerOf = (spec: ContainerSpec): ContainerFacts => ({
  Id: "c1",
  Name: `/${spec.names.container}`,
  Image: "sha256:1",
  State: { Status: "running" },
  Config: {
    Image: spec.image,
    Labels: Object.fromEntries(
      createArguments(spec).flatMap((each) => (each.startsWith("--label=") ? [each.split("=").slice(1)] : [])),
    ),
  },
  HostConfig: {
    NanoCpus: (spec.limits.cpus ?? 0) * 1e9,
    Memory: spec.limits.memoryBytes ?? 0,
    RestartPolicy: { Name: "unless-stopped" },
  },
  NetworkSettings: { Networks: { bridge: {} } },
});

describe("reading facts", () => {
  const container = containerOf(containerSpec());
  const parse = (...lines: string[]) =>
    parseFacts(["system Linux", "machine aarch64", "cpus 4", "memory-kib 8388608", ...lines, ""].join("\n"));

  test("a healthy node has a report and no survey", () => {
    const lines = [`container ${JSON.stringify(container)}`, `report ${JSON.stringify(agentReport)}`];
    expect(parse("docker running", "docker-version 27.0.1", "image agent:1 sha256:1", ...lines)).toEqual({
      system: "Linux",
      architecture: "arm64",
      cpus: 4,
      memoryBytes: 8 * GIB,
      hasModulesFolder: false,
      docker: "running",
      dockerVersion: "27.0.1",
      images: { "agent:1": "sha256:1" },
      container,
      report: agentReport,
    });
  });

  test("what the host could not tell is absent", () => {
    const { survey } = parse("docker missing", "kernel 6.1.0", "os  ", "free-kib ", "cgroups cpu memory ");
    expect(survey).toMatchObject({ os: [], freeBytes: undefined, cgroupControllers: ["cpu", "memory"] });
  });

  test("others' UDP ports count, and the node's own does not", () => {
    const { survey } = parse(
      ...["docker running", "kernel 6.1.0", `container ${JSON.stringify(container)}`],
      ...["published 51820 51820/udp c1", "published 51821 51820/udp c2", "published 8080 80/tcp c3"],
      ...["udp-hex CA6C", "udp-hex 0035", "bridge 172.17.0.0/16", "bridge fd00::/64"],
      'docker-security ["name=seccomp","name=rootless"]',
    );
    expect(survey).toMatchObject({ udpPorts: [51821, 53], bridgeRanges: ["172.17.0.0/16"], rootless: true });
  });

  test("a report cannot bring a bad key or a long text to the gateways", () => {
    expect(parseReport(JSON.stringify({ ...agentReport, publicKey: "remove" }))).toBeUndefined();
    expect(parse("docker running", "report {cut").report).toBeUndefined();
    const long = JSON.stringify({ ...agentReport, tunnelProblem: "x".repeat(9000) });
    expect(parseReport(long)?.tunnelProblem).toHaveLength(400);
  });
});

describe("container drift", () => {
  const spec = containerSpec({ limits: { cpus: 1.5, memoryBytes: GIB } });
  const container = containerOf(spec);
  const healthy = facts({ container, report: agentReport, images: { [spec.image]: "sha256:1" } });
  const edited = (changes: Partial<ContainerFacts>) => ({ container: { ...container, ...changes } });
  const neverRestarts = { ...container.HostConfig, RestartPolicy: { Name: "no" } };

  test("there is none at rest", () => expect(containerDrift(spec, healthy)).toBeUndefined());

  test.each<[string, string, Partial<HostFacts>]>([
    ["was missing", "replace", { container: undefined }],
    ["image has changed", "replace", { images: { [spec.image]: "sha256:2" } }],
    ["renamed", "replace", edited({ Name: "/other" })],
    ["off its network", "replace", edited({ NetworkSettings: { Networks: {} } })],
    ["was exited", "update", edited({ State: { Status: "exited" } })],
    ["was paused", "update", edited({ State: { Status: "paused" } })],
    ["restart policy", "update", edited({ HostConfig: neverRestarts })],
    ["did not answer", "update", { report: undefined }],
  ])("on the host: %s, so %s", (words, repair, changes) => {
    expect(containerDrift(spec, { ...healthy, ...changes })).toEqual({ repair, what: expect.stringContaining(words) });
  });

  test.each<[string, string, Partial<ContainerSpec>]>([
    ["port or mounts", "replace", { port: 51821 }],
    ["port or mounts", "replace", { mounts: [{ hostPath: "/srv", mountPath: "/srv" }] }],
    ["to be lifted", "replace", { limits: { cpus: 1.5 } }],
    ["CPU limit", "update", { limits: { cpus: 2, memoryBytes: GIB } }],
    ["memory limit", "update", { limits: { cpus: 1.5, memoryBytes: 2 * GIB } }],
  ])("in the spec: %s, so %s", (words, repair, changes) => {
    expect(containerDrift({ ...spec, ...changes }, healthy)).toEqual({ repair, what: expect.stringContaining(words) });
  });

  test("a CPU limit that Docker was given rounded is no drift", () => {
    expect(containerDrift({ ...spec, limits: { cpus: 1.5004, memoryBytes: GIB } }, healthy)).toBeUndefined();
  });
});

test("a mount may not hide what the node runs from", () => {
  const hiding = ["/", "/usr", "/opt", "/var/lib/kubelet", "//etc/", "/srv/../run"];
  const harmless = ["/data", "/srv/code", "/opt/app", "/var/www", "/user", "/library"];
  expect([...hiding, ...harmless].filter(hidesTheAgent)).toEqual(hiding);
});
