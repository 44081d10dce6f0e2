// @module-tag long
import { afterAll, expect, test } from "vitest";
import type { KubeObject } from "../../src/kube/client.ts";
import { eventually } from "../lab/index.ts";
import { applyClaim, claimBecomes, get, kubectl, timed, useNamespaceAndHosts, type Claim } from "./support/cluster.ts";
import { conditionOf } from "./support/cluster.ts";
import { upgradeCrossplane } from "./support/crossplane.ts";

const NAMESPACE = "large";
afterAll(() => upgradeCrossplane('args=["--circuit-breaker-burst=2000"]'));
useNamespaceAndHosts(NAMESPACE, []);

// No replicas, so that they fit the machine. The breaker counts the Deployments and Services.
const workloads = (edit: string) =>
  Array.from({ length: 60 }, (_, index) => ({
    name: `service-${index}`,
    image: "busybox:1.37",
    replicas: 0,
    ports: [{ port: 80 }],
    env: index === 30 ? [{ name: "EDIT", value: edit }] : [],
  }));

test("with 60 workloads and Crossplane's circuit breaker open, an edit to the Claim takes effect", async () => {
  await upgradeCrossplane("args=[]");
  await applyClaim(NAMESPACE, "app", { workloads: workloads("0") });
  const claim = await claimBecomes(
    NAMESPACE,
    "app",
    "has its workloads",
    ({ status }) => status?.workloadsReady === "60/60",
  );

  const composite = (claim as KubeObject & { spec: { resourceRef: { name: string } } }).spec.resourceRef.name;
  const isOpen = async () =>
    conditionOf((await get<Claim>("xdevenvironment", composite))!, "Responsive")?.status === "False";
  let pokes = 0;
  await eventually("the breaker opening", async () => {
    if (await isOpen()) return true;
    await kubectl(
      "annotate",
      "--overwrite",
      "services,deployments",
      "--all",
      "-n",
      NAMESPACE,
      `example.com/poke=${pokes++}`,
    );
    return false;
  });

  for (const edit of ["1", "2", "3"]) {
    await applyClaim(NAMESPACE, "app", { workloads: workloads(edit) });
    const applied = `--for=jsonpath={.spec.template.spec.containers[0].env[0].value}=${edit}`;
    await timed(`Edit ${edit} with the breaker open`, () =>
      kubectl("wait", applied, "deployment/service-30", "-n", NAMESPACE, "--timeout=180s"),
    );
    expect(await isOpen()).toBe(true);
  }
});
