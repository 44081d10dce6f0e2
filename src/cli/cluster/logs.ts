/** Containers' logs. */
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import { waitFor } from "../../async/wait.ts";
import type { Selection } from "../../kube/client.ts";
import type { Connection } from "../../kube/connect.ts";
import { type ContainerStatus, type Pod, PODS } from "../../kube/resources.ts";
import { printable } from "../output.ts";

type Query = Record<string, string | number | boolean | undefined>;

export async function* logLines(kube: Connection, { metadata }: Pod, query: Query): AsyncIterable<string> {
  const input = await kube.stream(`/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/log`, query);
  for await (const line of createInterface({ input, crlfDelay: Infinity })) {
    yield printable(stripVTControlCharacters(line).replaceAll("\t", "    "));
  }
}

/** Of a container that has run since before the logs were asked for. */
const EARLIER_LINES = 20;

interface Reading {
  isOpen: boolean;
  /** The time of the last line shown. */
  last?: string;
}

/** Shows each line of the selected pods, also of new ones and after restarts. It never ends. */
export async function followLogs(
  kube: Connection,
  selection: Selection,
  show: (pod: Pod, container: string, line: string) => void,
): Promise<void> {
  const pods = kube.watch(PODS, selection);
  let readings = new Map<string, Reading>();
  let isFirst = true;

  async function read(pod: Pod, { name, state }: ContainerStatus, reading: Reading): Promise<void> {
    const { last } = reading;
    const tailLines = isFirst ? EARLIER_LINES : undefined;
    reading.isOpen = true;
    const query = { container: name, follow: true, timestamps: true, sinceTime: last, tailLines };
    for await (const line of logLines(kube, pod, query)) {
      const [time = "", text = ""] = line.split(/ (.*)/);
      // `sinceTime` is rounded down to a second.
      if (last && time <= last) continue;
      reading.last = time;
      show(pod, name, text);
    }
    // A container that has ended has no more to say.
    reading.isOpen = state?.terminated !== undefined;
  }

  function readAll(): false {
    const current = new Map<string, Reading>();
    for (const pod of pods.list()) {
      for (const container of pod.status?.containerStatuses ?? []) {
        const { containerID } = container;
        if (!containerID) continue;
        const reading = readings.get(containerID) ?? { isOpen: false };
        current.set(containerID, reading);
        if (!reading.isOpen) read(pod, container, reading).catch(() => (reading.isOpen = false));
      }
    }
    [readings, isFirst] = [current, false];
    return false;
  }
  await pods.synced;
  await waitFor(readAll, { intervalMs: 2000, wakeOn: (wake) => pods.onChange(wake) });
}
