/** Containers' logs. */
import { once } from "node:events";
import { stripVTControlCharacters, styleText } from "node:util";
import { messageOf } from "../../api/fault.ts";
import { WORKLOAD_LABEL } from "../../api/names.ts";
import { RELAY_LABEL } from "../../api/relay.ts";
import { linesOf } from "../../async/lines.ts";
import { waitFor } from "../../async/wait.ts";
import type { Selection } from "../../kube/client.ts";
import type { Connection } from "../../kube/connect.ts";
import { type ContainerStatus, type Pod, PODS } from "../../kube/resources.ts";
import { statusesOf } from "../../kube/workloads.ts";
import { hasColours, printable, say } from "../output.ts";

type Query = Record<string, string | number | boolean | undefined>;

export async function* logLines(kube: Connection, { metadata }: Pod, query: Query): AsyncIterable<string> {
  const input = await kube.stream(`/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/log`, query);
  for await (const line of linesOf(input)) {
    yield printable(stripVTControlCharacters(line).replaceAll("\t", "    "));
  }
}

/** Resolves when the output can take more. */
export type ShowLine = (pod: Pod, container: string, line: string) => Promise<unknown>;

const COLOURS = ["cyan", "yellow", "green", "magenta", "blue", "red"] as const;

/** Prints each line after its workload's name, and its container's if that is not the main one. */
export function logPrinter(workloads: readonly string[]): ShowLine {
  const width = Math.max(0, ...workloads.map((name) => name.length));
  const isColoured = hasColours();
  let drained: Promise<unknown> | undefined;
  return async ({ metadata }, container, line) => {
    const workload = metadata.labels?.[WORKLOAD_LABEL] ?? "";
    const prefix = `${(container === workload ? workload : `${workload}/${container}`).padEnd(width)} |`;
    const colour = COLOURS.at(workloads.indexOf(workload) % COLOURS.length) ?? "cyan";
    if (process.stdout.write(`${isColoured ? styleText(colour, prefix) : prefix} ${line}\n`)) return;
    await (drained ??= once(process.stdout, "drain").finally(() => (drained = undefined)));
  };
}

/** A relay has a workload's labels, and nothing to say of it. */
export const withoutRelays = (selection: Selection): Selection => ({
  ...selection,
  labelSelector: `${selection.labelSelector},!${RELAY_LABEL}`,
});

/** Of a container through all its restarts, since a log is asked for by name and may be that of a newer one. */
interface Reading {
  isOpen: boolean;
  /** The id of the last one that was read to its end. */
  ended?: string;
  failures: number;
  /** The time of the last line shown. */
  last?: string;
  /** The id that it had when the logs were asked for. Only that one's earlier lines are limited. */
  readonly first?: string;
}

/** Shows each line of the selected pods, also of new ones and after restarts. It never ends. */
export async function followLogs(
  kube: Connection,
  selection: Selection,
  earlier: Query,
  show: ShowLine,
): Promise<void> {
  const pods = kube.watch(PODS, withoutRelays(selection));
  let readings = new Map<string, Reading>();
  let isFirst = true;

  async function read(pod: Pod, { name, state, containerID }: ContainerStatus, reading: Reading): Promise<void> {
    const { last } = reading;
    reading.isOpen = true;
    const query = {
      container: name,
      follow: true,
      timestamps: true,
      ...(last ? { sinceTime: last } : reading.first === containerID && earlier),
    };
    let isNew = !last;
    for await (const line of logLines(kube, pod, query)) {
      // What follows a carriage return has no time of its own.
      const [, time, text = line] = /^(\d{4}-\S+Z) (.*)/.exec(line) ?? [];
      // `sinceTime` is rounded down to a second.
      if (time) isNew = !last || time > last;
      if (!isNew) continue;
      reading.last = time ?? reading.last;
      await show(pod, name, text);
    }
    reading.failures = 0;
    reading.isOpen = false;
    if (state?.terminated) reading.ended = containerID;
  }

  function fail({ name }: ContainerStatus, reading: Reading, error: unknown): void {
    reading.isOpen = false;
    // One that is starting or ending fails once or twice.
    if (++reading.failures === 3)
      say(printable(`Cannot read the log of ${name}, and trying again: ${messageOf(error)}`));
  }

  function readAll(): false {
    const current = new Map<string, Reading>();
    for (const pod of pods.list()) {
      for (const container of statusesOf(pod)) {
        const { containerID } = container;
        if (!containerID) continue;
        const key = `${pod.metadata.uid}/${container.name}`;
        const reading = readings.get(key) ?? { isOpen: false, failures: 0, first: isFirst ? containerID : undefined };
        current.set(key, reading);
        if (reading.isOpen || reading.ended === containerID) continue;
        read(pod, container, reading).catch((error: unknown) => fail(container, reading, error));
      }
    }
    [readings, isFirst] = [current, false];
    return false;
  }
  await pods.synced;
  await waitFor(readAll, { intervalMs: 2000, wakeOn: (wake) => pods.onChange(wake) });
}
