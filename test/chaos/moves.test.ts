// Faults in mid-move. Three databases go to and fro at once, each between two hosts, so one's dead provider hits all.
import fc from "fast-check";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { ENVIRONMENT_LABEL } from "../../src/api/labels.ts";
import { kubectl, lab, list, showProviderLogOnFailure, stopAtFirstFailure } from "../e2e/support/cluster.ts";
import { useNamespaceAndHosts } from "../e2e/support/cluster.ts";
import { inAgent, ledger, VOLUMES } from "../e2e/support/ledger.ts";
import { inBackground } from "../lab/background.ts";
import { eventually } from "../lab/index.ts";
import { cutSsh, killProvider, restartContainersAtOnce } from "./blows.ts";
import { setting } from "./settings.ts";

const [RUNS, SEED] = [setting("CHAOS_MOVES", 30), setting("CHAOS_SEED", 1)];
const DEADLINE_MS = 420_000;
/** So that a copy lasts long enough to be hit. */
const BALLAST = "head -c 120M /dev/urandom >/var/lib/postgresql/data/ballast";

function lane(number: number) {
  const namespace = `move-${number}`;
  const nodes = ["a", "b"].map((name) => ({ name, host: `${namespace}${name}`, scopes: [name] }));
  const db = ledger(namespace);
  const [from, to] = nodes as [(typeof nodes)[0], (typeof nodes)[0]];
  const send = ({ name }: typeof from) => db.apply(nodes, { scope: name });
  const serves = ({ name }: typeof from) => db.servesOn(`${name}.shop.${namespace}`);
  return { namespace, nodes, db, from, to, send, serves };
}
type Lane = ReturnType<typeof lane>;
const lanes = [1, 2, 3].map(lane);

/** Waits until the move has got round a fault, or the Claim says why not. Gives what it says. */
const outcome = ({ db }: Lane) =>
  eventually(
    "the move ending or the Claim saying why not",
    async () => {
      const reason = (await db.move()) ? ((await db.reason()) ?? "") : "moved";
      return !["", "Progressing", "Available"].includes(reason) && reason;
    },
    DEADLINE_MS,
  );

/** Gives the outcome, for which the fault lasts. */
async function during(at: Lane, begin: () => Promise<unknown>, end: () => Promise<unknown>) {
  await begin();
  return outcome(at).finally(end);
}

const onHost = (host: string, script: string) => lab.on(host, ["sh", "-c", script]);
const powerCut = (side: "from" | "to") => (at: Lane) =>
  during(
    at,
    () => lab.powerOff(at[side].host),
    () => lab.powerOn(at[side].host),
  );

interface Blow {
  readonly steps?: readonly string[];
  readonly before?: (at: Lane) => Promise<unknown>;
  readonly strike: (at: Lane) => Promise<string>;
}

const BLOWS: Record<string, Blow> = {
  "provider killed": { strike: (at) => killProvider().then(() => outcome(at)) },
  "source powered off": { strike: powerCut("from") },
  "target powered off": { strike: powerCut("to") },
  "tunnel cut": {
    strike: (at) =>
      during(
        at,
        // A tunnel that loses UDP would go on inside SSH.
        () => onHost(at.to.host, "iptables -t raw -I PREROUTING -i eth0 -j DROP").then(() => cutSsh(at.to.host)),
        () => onHost(at.to.host, "iptables -t raw -D PREROUTING -i eth0 -j DROP"),
      ),
  },
  "target disk full": {
    // It has room when it is checked, and none when the copy starts.
    steps: ["Stopping"],
    before: ({ to }) =>
      eventually("its agent running", () => inAgent(to.host, `mount -t tmpfs -o size=900m tmpfs ${VOLUMES}`)),
    strike: (at) =>
      during(
        at,
        () => inAgent(at.to.host, `mount -o remount,size=80m ${VOLUMES} || cat /dev/zero >${VOLUMES}/filler || true`),
        () => inAgent(at.to.host, `umount --lazy ${VOLUMES}`),
      ),
  },
  "the edit undone": {
    async strike(at) {
      [at.from, at.to] = [at.to, at.from];
      await at.send(at.to);
      return "sent back";
    },
  },
};

const draw = <T>(from: fc.Arbitrary<T>, index: number) =>
  fc.sample(fc.noBias(from), { seed: SEED * 1000 + index, numRuns: 1 })[0]!;
const kinds = Object.keys(BLOWS);
/** Every six runs have each kind once. */
const kindOf = (run: number) =>
  draw(fc.shuffledSubarray(kinds, { minLength: kinds.length }), -1 - Math.floor(run / kinds.length))[
    run % kinds.length
  ]!;

async function deleteOldCopies({ namespace }: Lane) {
  const selector = `--selector=devenv.crossplane.io/copy-of=shop.${namespace},devenv.crossplane.io/copy=old`;
  const patch = '--patch={"spec": {"persistentVolumeReclaimPolicy": "Delete"}}';
  for (const { metadata } of await list("persistentvolumes", selector))
    await lab.kubectl(["patch", "persistentvolume", metadata.name, patch], { reject: false });
}

async function play(at: Lane, run: number) {
  const kind = kindOf(run);
  const { steps = ["Stopping", "Copying", "Copying", "Binding"], before, strike } = BLOWS[kind]!;
  const step = draw(fc.constantFrom(...steps), run);
  await before?.(at);
  const watch = ["get", "volumemoves", "--watch", `--selector=${ENVIRONMENT_LABEL}=shop.${at.namespace}`];
  const moves = inBackground(lab.exec, ["kubectl", ...watch, '--output=jsonpath={.status.atProvider.step}{"\\n"}']);
  await at.send(at.to);
  await moves.says(new RegExp(step)).finally(() => void moves.stop());
  const started = performance.now();
  const said = await strike(at);
  await at.serves(at.to);
  await eventually("the move being tidied away", async () => !(await at.db.move()), DEADLINE_MS);
  await at.serves(at.to);
  const seconds = ((performance.now() - started) / 1000).toFixed(0);
  const rows = await at.db.hasEveryRow();
  process.stdout.write(`${run + 1}. ${kind} at ${step}: ${said}; Ready after ${seconds} s with all ${rows} rows\n`);
  await deleteOldCopies(at);
  [at.from, at.to] = [at.to, at.from];
}

let played = 0;
async function playUpTo(count: number) {
  let next = played;
  const results = await Promise.allSettled(
    lanes.map(async (at) => {
      for (; next < count; played++) await play(at, next++);
    }),
  );
  expect(results.filter(({ status }) => status === "rejected")).toEqual([]);
  expect(played).toBeGreaterThanOrEqual(count);
}

afterAll(() => Promise.all(lanes.map(({ db }) => db.removeVolumes())));
for (const { namespace, nodes } of lanes)
  useNamespaceAndHosts(
    namespace,
    nodes.map(({ host }) => host),
  );
beforeAll(restartContainersAtOnce);
beforeAll(() =>
  Promise.all(
    lanes.map(async ({ namespace, db, from, send, serves }) => {
      await send(from);
      await serves(from);
      await db.startClient();
      await eventually("the ballast", () => kubectl("exec", "-n", namespace, "deploy/db", "--", "sh", "-c", BALLAST));
      await db.hasEveryRow();
    }),
  ),
);
beforeEach(showProviderLogOnFailure);
stopAtFirstFailure();

test("a move survives one fault of every kind, with every row", { timeout: 1_200_000 }, () => playUpTo(kinds.length));

test(`so do further moves, to ${RUNS} in all`, { tags: "long", timeout: RUNS * 240_000 }, () => playUpTo(RUNS));
