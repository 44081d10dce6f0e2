// The environment that goes through the upgrade. Its Claim uses only what the release documented.
import { RECLAIM_LABEL } from "../../src/api/names.ts";
import { applyClaim, kubectl } from "../e2e/support/cluster.ts";
import { idle, podServes } from "../e2e/support/workloads.ts";
import { eventually } from "../lab/index.ts";

export const NAMESPACE = "upgrade";
export const CLAIM = "shop";
export const NODES = [
  { name: "data", host: "upgrade-1", scopes: ["data"] },
  { name: "apps", host: "upgrade-2", scopes: ["workloads"] },
];

const client = {
  image: "postgres:17",
  env: [{ name: "DATABASE_URL", valueFrom: { secretKeyRef: { name: "db-credentials", key: "url" } } }],
};

const MIGRATION = "create table if not exists migrations (at timestamp); insert into migrations values (now())";

export const retained = (name: string, value = "first") => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, labels: { [RECLAIM_LABEL]: "Retain" } },
  data: { value },
});

export const applyShop = (...manifests: object[]) => applyShopWith("data", manifests);

export const applyShopWith = (scope: string, manifests: object[]) =>
  applyClaim(NAMESPACE, CLAIM, {
    ssh: { secretName: "lab-ssh" },
    nodes: NODES,
    manifests,
    workloads: [
      { name: "db", preset: "postgres", scope },
      idle("app", client),
      {
        name: "migrate",
        ...client,
        command: ["psql", "$(DATABASE_URL)", "--command", MIGRATION],
        restartPolicy: "OnFailure",
        dependsOn: ["db"],
      },
    ],
  });

/** Inserts a row every second, and logs those that postgres acknowledged. It is at home and outside the Claim, so nothing restarts it. */
export const writer = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "writer", namespace: NAMESPACE },
  spec: {
    terminationGracePeriodSeconds: 0,
    containers: [
      {
        name: "writer",
        image: client.image,
        env: [...client.env, { name: "PGCONNECT_TIMEOUT", value: "5" }],
        command: ["sh", "-c", 'while sleep 1; do timeout 10 psql -qAt "$DATABASE_URL" -c "$0" 2>/dev/null; done'],
        args: ["insert into ticks default values returning id"],
      },
    ],
  },
};

export const acknowledgedTicks = async () =>
  (await kubectl("logs", "writer", "-n", NAMESPACE)).split("\n").filter(Boolean);

/** Runs psql in a workload's pod. */
export async function psql(workload: string, url: string, sql: string) {
  const { metadata } = await podServes(NAMESPACE, workload);
  const command = ["psql", url, "--no-password", "--no-align", "--tuples-only", "--command", sql];
  return kubectl("exec", "-n", NAMESPACE, metadata.name, "--", ...command);
}

/** From the other host. It tries again, as `exec` and the Service follow a moment after a node or pod is Ready. */
export const query = (url: string, sql: string) => eventually(sql, () => psql("app", url, sql));
