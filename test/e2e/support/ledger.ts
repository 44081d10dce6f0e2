// A database that moves, and a client at home that records every row that it acknowledges.
import { expect } from "vitest";
import { ENVIRONMENT_LABEL } from "../../../src/api/labels.ts";
import type { VolumeMoveObservation } from "../../../src/api/volume-move.ts";
import { type Secret, secretText } from "../../../src/kube/resources.ts";
import { eventually } from "../../lab/index.ts";
import { applyClaim, type Claim, claimBecomes, get, isReady, kubectl, lab, list } from "./cluster.ts";
import { DEADLINE_MS, isServing, onlyPodBecomes, workloadOf } from "./workloads.ts";

const INSERT_ROWS = `while sleep 0.3; do timeout 5 psql "$URL" -qAtc "$0" 2>/dev/null; done`;
const INSERT =
  "create table if not exists rows (id uuid default gen_random_uuid()); insert into rows default values returning id";

type Move = { status?: { atProvider?: VolumeMoveObservation } };

/** Where an agent keeps its volumes' folders. */
export const VOLUMES = "/var/local-path-provisioner";

/** Runs a script in the host's only container. */
export const inAgent = (host: string, script: string) =>
  lab.on(host, ["sh", "-c", 'docker exec "$(docker ps --quiet)" sh -c "$0"', script]);

export function ledger(namespace: string) {
  const inNamespace = (...args: string[]) => kubectl("-n", namespace, ...args);
  const storedUrl = async () => secretText(await get<Secret>("secret", "db-credentials", "-n", namespace), "url")!;
  const acknowledged = async () => (await inNamespace("logs", "client")).split("\n").filter(Boolean);
  let url: string;
  const sql = (statement: string) =>
    eventually(
      "the database answering",
      () => inNamespace("exec", "client", "--", "timeout", "20", "psql", url, "-qAtc", statement),
      DEADLINE_MS,
    );

  return {
    sql,
    storedUrl,
    acknowledged,
    apply: (nodes: object[], db: object = {}) =>
      applyClaim(namespace, "shop", {
        ssh: { secretName: "lab-ssh" },
        nodes,
        workloads: [{ name: "db", preset: "postgres", ...db }],
      }),
    /** It is outside the Claim, and keeps the first login, so nothing restarts it. */
    async startClient() {
      url ??= await eventually("the login", async () => (await storedUrl()) ?? false);
      const env = Object.entries({ URL: url, PGCONNECT_TIMEOUT: "2" }).map(([name, value]) => ({ name, value }));
      const containers = [{ name: "client", image: "postgres:17", command: ["sh", "-c", INSERT_ROWS, INSERT], env }];
      await lab.apply({
        apiVersion: "v1",
        kind: "Pod",
        metadata: { namespace, name: "client" },
        spec: { containers, terminationGracePeriodSeconds: 0 },
      });
    },
    move: async () =>
      (await list<Move>("volumemoves", `--selector=${ENVIRONMENT_LABEL}=shop.${namespace}`)).map(
        ({ status = {} }) => status,
      )[0],
    reason: async () => (await get<Claim>("devenvironment", "shop", "-n", namespace))?.status?.reason,
    says: (reason: RegExp) =>
      claimBecomes(
        namespace,
        "shop",
        `says ${reason}`,
        (claim) => reason.test(workloadOf(claim, "db")?.reason ?? ""),
        DEADLINE_MS,
      ),
    async servesOn(node: string) {
      await onlyPodBecomes(namespace, "db", `serves on ${node}`, (pod) => isServing(pod) && pod.spec.nodeName === node);
      await claimBecomes(namespace, "shop", "is Ready", isReady, DEADLINE_MS);
    },
    /** Waits for one more row, and gives how many there are. */
    async hasEveryRow(earlier: string[] = []) {
      const before = (await eventually("the client running", acknowledged)).length;
      await eventually("a further row", async () => (await acknowledged()).length > before, DEADLINE_MS);
      const wanted = [...earlier, ...(await acknowledged())];
      const stored = new Set((await sql("select id from rows")).split("\n"));
      expect([wanted.filter((id) => !stored.has(id)), await storedUrl()]).toEqual([[], url]);
      return wanted.length;
    },
    async removeVolumes() {
      const volumes = await list<{ metadata: { name: string }; spec: { claimRef?: { namespace: string } } }>(
        "persistentvolumes",
      );
      const own = volumes
        .filter(({ spec }) => spec.claimRef?.namespace === namespace)
        .map(({ metadata }) => metadata.name);
      if (own.length > 0) await kubectl("delete", "persistentvolumes", ...own, "--wait=false", "--ignore-not-found");
    },
  };
}
