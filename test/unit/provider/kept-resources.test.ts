import { expect, it } from "vitest";
import { reportKeptResources } from "../../../src/provider/kept-resources.ts";
import { CLAIMS, COMPOSITES } from "../../../src/provider/resources.ts";
import { CLAIM, eventsOn, eventually, testContext } from "./harness.ts";

const composite = (retained: string[], deletionTimestamp?: string) => ({
  metadata: { name: "shop-x1", uid: "xr", deletionTimestamp },
  spec: { claimRef: CLAIM },
  status: { environment: "shop.alice", keptResources: ["bucket/a", "instance/b"], retained },
});

it("names the managed resources that leave the spec, and all of them on deletion, even if the Claim has gone", async () => {
  const t = testContext();
  const kept = (kind: string) => eventsOn(t.kube, kind).map(({ message }) => message?.split("Kept: ")[1]);
  reportKeptResources(t, t.recorder);
  await t.kube.watch(COMPOSITES).synced;
  t.kube.put(COMPOSITES, composite([]));
  t.kube.put(COMPOSITES, composite(["bucket/a", "secret/keys"]));
  await eventually(() => expect(kept("DevEnvironment")).toEqual(["bucket/a"]));

  await t.kube.delete(CLAIMS, CLAIM);
  t.kube.put(COMPOSITES, composite(["bucket/a", "secret/keys"], "2026-01-01T00:00:00Z"));
  for (const kind of ["DevEnvironment", "XDevEnvironment"]) {
    await eventually(() => expect(kept(kind)).toEqual(["bucket/a", "bucket/a, instance/b"]));
  }
});
