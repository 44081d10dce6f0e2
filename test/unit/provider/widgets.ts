// A small kind of managed resource, whose outside world is a map from external name to size.
import { expect } from "vitest";
import { resource } from "../../../src/kube/resources.ts";
import type { Controller, Managed, Observation, Pass } from "../../../src/provider/managed/controller.ts";
import type { LoopOptions } from "../../../src/provider/managed/loop.ts";
import { CLAIM_LABELS, eventually, runLoop, testContext } from "./harness.ts";

type Parameters = { size: number };
type State = { step?: string; note?: string };
type Widget = Managed<Parameters, State>;
type Verb = "connect" | "observe" | "create" | "update" | "delete";
type Hook = (pass: Pass<Parameters, State>) => Promise<Partial<Observation> | "skip" | undefined>;

export const WIDGETS = resource<Widget>("example.org/v1", "Widget", "widgets");
export const W = { name: "w" };

export async function widgets(options?: Partial<LoopOptions> & { passTimeoutMs?: number }) {
  const context = testContext();
  const { kube } = context;
  const world = new Map<string, number>();
  const calls: string[] = [];
  /** Each runs before its verb. It may throw, amend an observation, or skip a change. */
  const hooks: Partial<Record<Verb, Hook>> = {};

  const controller: Controller<Parameters, State> = {
    resource: WIDGETS,
    passTimeoutMs: options?.passTimeoutMs ?? 60_000,
    start: async () => undefined,
    release: async () => void calls.push("release"),
    async connect(pass) {
      const { externalName: name } = pass;
      const { size } = pass.resource.spec.forProvider;
      const enter = (verb: Verb) => (calls.push(verb), hooks[verb]?.(pass));
      const change = (verb: Verb, work: () => unknown) => async () => void ((await enter(verb)) === "skip" || work());
      await enter("connect");
      return {
        async observe() {
          const amended = (await enter("observe")) as Partial<Observation> | undefined;
          const exists = world.has(name);
          return { exists, upToDate: world.get(name) === size, available: exists, drift: "size", ...amended };
        },
        create: change("create", () => world.set(name, size)),
        update: change("update", () => world.set(name, size)),
        delete: change("delete", () => world.delete(name)),
      };
    },
  };
  const loop = await runLoop(context, controller, options);

  const add = (spec: Partial<Widget["spec"]> = {}, metadata: Partial<Widget["metadata"]> = {}) =>
    kube.put(WIDGETS, {
      metadata: { ...W, labels: CLAIM_LABELS, ...metadata },
      spec: { forProvider: { size: 1 }, ...spec },
    });
  const reasons = (key = W) =>
    Object.fromEntries(kube.peek(WIDGETS, key)?.status?.conditions?.map(({ type, reason }) => [type, reason]) ?? []);
  const shows = (expected: object, key = W) => eventually(() => expect(reasons(key)).toMatchObject(expected));
  const count = (verb: string) => calls.filter((call) => call === verb).length;
  return {
    ...context,
    ...{ loop, world, calls, hooks, add, reasons, shows, count },
    addReady: async (...args: [Partial<Widget["spec"]>?, Partial<Widget["metadata"]>?]) => {
      add(...args);
      await shows({ Ready: "Available" });
    },
    annotate: (annotations: object) => kube.edit(WIDGETS, W, { metadata: { annotations } }),
    resize: (size: number) => kube.edit(WIDGETS, W, { spec: { forProvider: { size } } }),
    gone: () => eventually(() => expect(kube.peek(WIDGETS, W)).toBeUndefined()),
    /** Waits for that many more passes to end, which they have when the next begins. */
    passes: (more: number, from = count("connect")) =>
      eventually(() => expect(count("connect")).toBeGreaterThan(from + more)),
  };
}

export const untilAborted: Hook = ({ signal }) =>
  new Promise((_, reject) => signal.addEventListener("abort", () => reject(new Error("channel closed"))));
