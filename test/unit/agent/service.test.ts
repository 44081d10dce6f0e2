import { expect, onTestFinished, test, vi } from "vitest";
import { k3s } from "../../../src/agent/k3s.ts";
import { HUNG_MS, Service } from "../../../src/agent/service.ts";

const WAIT = { timeout: 30_000 };

async function started(script: string) {
  const service = new Service();
  onTestFinished(() => service.stop());
  const launch = { program: "/bin/sh", args: ["-c", `${script}; exec sleep 600`], refusal: k3s.refusal };
  await service.ensure("1", () => Promise.resolve(), launch);
  return service;
}

test("a program that was well, and then fails its checks for a minute, is started again", async () => {
  const service = await started("true");
  service.noteHealth(true, 0);
  service.noteHealth(false, 1);
  service.noteHealth(false, 1 + HUNG_MS);
  await vi.waitFor(() => expect(service.lastFailure).toBe("sh ended: it had stopped answering"), WAIT);
});

test("one that is still starting, or that recovers in between, lives to say what it is refused", async () => {
  const service = await started(`sleep 0.2; echo 'level=info msg="not ready: Node password rejected, duplicate"' >&2`);
  [false, false, true, false, true, false].forEach((well, minute) => service.noteHealth(well, minute * HUNG_MS));
  await vi.waitFor(() => expect(service.lastFailure).toBe("sh says: Node password rejected"), WAIT);
});

test("new arguments of the same revision stop nothing, and count at the next start", async () => {
  const service = await started("true");
  await service.ensure("1", () => Promise.reject(new Error("stopped")), {
    program: "/bin/sh",
    args: ["-c", "echo new >&2"],
  });
  [true, false, false].forEach((well, minute) => service.noteHealth(well, minute * HUNG_MS));
  await vi.waitFor(() => expect(service.lastFailure).toBe("sh ended: new"), WAIT);
});
