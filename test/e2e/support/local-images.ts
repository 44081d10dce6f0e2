// Images in the laptop's Docker, and the command that puts them on nodes.
import { randomUUID } from "node:crypto";
import { afterAll } from "vitest";
import { kubectl, lab } from "./cluster.ts";
import { devenv } from "./install.ts";
import { eventually } from "../../lab/index.ts";

export const docker = async (...args: string[]) => (await lab.exec(["docker", ...args])).stdout;

/** Runs a command in the agent's container. */
export const inAgent = async (host: string, ...command: string[]) =>
  (await lab.on(host, ["sh", "-c", 'docker exec "$(docker ps --quiet)" "$@"', "sh", ...command])).stdout;

/** Runs one of the host's own programs, such as curl, in the network of the agent's container. */
export async function inAgentNetwork(host: string, ...command: string[]) {
  const enter = 'nsenter --net --target "$(docker inspect --format "{{.State.Pid}}" "$(docker ps --quiet)")" "$@"';
  return (await lab.on(host, ["sh", "-c", enter, "sh", ...command])).stdout;
}

/** The laptop's Docker outlives the lab, so what a file builds there goes when the file ends. */
export function useImages(namespace: string) {
  const built = new Set<string>();
  afterAll(async () => {
    if (built.size > 0) await lab.exec(["docker", "rmi", "--force", ...built], { reject: false });
  });

  /** An image that prints the mark that this gives, and then idles. */
  async function build(name: string, { megabytes = 0, platform = "linux/amd64" } = {}) {
    const mark = randomUUID();
    const input = [
      "FROM --platform=linux/amd64 busybox:1.37 AS files",
      `RUN echo ${mark} >/mark && head -c ${megabytes * 2 ** 20} /dev/urandom >/ballast`,
      "FROM scratch",
      "COPY --from=files / /",
      'CMD ["sh", "-c", "cat /mark && exec sleep 86400"]',
    ].join("\n");
    const { stdout: id } = await lab.exec(
      ["docker", "build", "--quiet", `--platform=${platform}`, `--tag=${name}`, "-"],
      { input },
    );
    built.add(id);
    return { mark, id };
  }

  const load = (args: string[], env: Record<string, string> = {}) =>
    lab.exec([...devenv, "load", `--namespace=${namespace}`, ...args], { reject: false, env });

  /** Starts a pod on a node, in place of any of that name, and waits until it has printed `mark`. */
  async function runs(name: string, image: string, nodeName: string, mark: string, imagePullPolicy = "IfNotPresent") {
    await kubectl("delete", "pod", name, "-n", namespace, "--ignore-not-found");
    await lab.apply({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name, namespace },
      spec: { nodeName, terminationGracePeriodSeconds: 0, containers: [{ name, image, imagePullPolicy }] },
    });
    await eventually(
      `the pod ${name} printing its mark`,
      async () => (await kubectl("logs", name, "-n", namespace)) === mark,
      300_000,
    );
  }

  return { build, load, runs };
}
