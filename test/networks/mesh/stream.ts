import { expect } from "vitest";
import { inAgentNetwork } from "../../e2e/support/local-images.ts";
import { eventually } from "../../lab/index.ts";
import { inPod, podAddress, type Member } from "./environment.ts";

let port = 20_000 + (process.pid % 10_000);

/** One TCP connection between the check's pods, which counts upwards and is never opened again. */
export async function openStream(from: string, to: Member) {
  const name = String(++port);
  const address = await podAddress(to.node);
  const inBackground = (script: string) => `(${script}) </dev/null >/dev/null 2>&1 & `;
  const listens = `until netstat -ltn | grep -q :${name}; do sleep 0.1; done`;
  await inPod(to.node, inBackground(`sleep 7200 | nc -l -p ${name} >/www/${name}`) + listens);
  await inPod(from, inBackground(`for line in $(seq 7200); do echo $line; sleep 1; done | nc ${address} ${name}`));

  const received = async () =>
    (await inAgentNetwork(to.host, "curl", "--fail", "--silent", `http://${address}:8080/${name}`))
      .split("\n")
      .filter(Boolean);
  const stream = {
    /** Waits for more lines to arrive. None may be missing. */
    async flows() {
      const before = (await received()).length;
      const lines = await eventually(`the open connection from ${from} to ${to.node} flowing`, async () => {
        const now = await received();
        return now.length > before && now;
      });
      expect(lines).toEqual(lines.map((_, index) => String(index + 1)));
    },
  };
  await stream.flows();
  return stream;
}
