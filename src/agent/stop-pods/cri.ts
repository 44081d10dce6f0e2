/** The few calls of the Container Runtime Interface that stopping pods needs. Field numbers are from k8s.io/cri-api. */
import { BinaryReader, BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { Client, credentials } from "@grpc/grpc-js";

type Strings = Readonly<Record<string, string>>;

export interface RunningContainer {
  readonly id: string;
  readonly sandboxId: string;
  /** The pod's labels. */
  readonly podLabels: Strings;
  /** The kubelet records the pod's grace period and the container's preStop hook here. */
  readonly annotations: Strings;
}

export interface ContainerRuntime {
  running(): Promise<RunningContainer[]>;
  /** Sends the image's stop signal, and SIGKILL after `seconds`. Resolves when the container has ended. */
  stop(id: string, seconds: number): Promise<void>;
  exec(id: string, command: readonly string[], seconds: number): Promise<void>;
  /** Empty for a pod on the node's network. */
  podAddress(sandboxId: string): Promise<string>;
}

/** How long containerd may take to answer, beyond the time that a call itself allows. */
const ANSWER_SECONDS = 10;
const CONTAINER_RUNNING = 1;

/** Every value of one string or message field. */
function fields(message: Uint8Array | undefined, wanted: number): Uint8Array[] {
  const values: Uint8Array[] = [];
  for (const reader = new BinaryReader(message ?? new Uint8Array()); reader.pos < reader.len;) {
    const [number, type] = reader.tag();
    if (number === wanted && type === WireType.LengthDelimited) values.push(reader.bytes());
    else reader.skip(type, number);
  }
  return values;
}

const text = (message: Uint8Array | undefined, field: number): string =>
  new TextDecoder().decode(fields(message, field)[0]);

const strings = (message: Uint8Array, field: number): Strings =>
  Object.fromEntries(fields(message, field).map((entry) => [text(entry, 1), text(entry, 2)]));

const withId = (id: string): BinaryWriter => new BinaryWriter().tag(1, WireType.LengthDelimited).string(id);

export function connectRuntime(socket: string): ContainerRuntime {
  // Docker may have given the container a proxy, which is not for a local socket.
  const options = { "grpc.enable_http_proxy": 0, "grpc.max_receive_message_length": -1 };
  const client = new Client(`unix://${socket}`, credentials.createInsecure(), options);
  const call = (method: string, request: BinaryWriter, seconds = 0): Promise<Buffer | undefined> =>
    new Promise((resolve, reject) => {
      client.makeUnaryRequest(
        `/runtime.v1.RuntimeService/${method}`,
        (writer: BinaryWriter) => Buffer.from(writer.finish()),
        (bytes) => bytes,
        request,
        { deadline: Date.now() + (seconds + ANSWER_SECONDS) * 1000 },
        (error, response) => (error ? reject(error) : resolve(response)),
      );
    });

  return {
    async running() {
      const filter = new BinaryWriter().tag(1, WireType.LengthDelimited).fork().tag(2, WireType.LengthDelimited).fork();
      filter.tag(1, WireType.Varint).int32(CONTAINER_RUNNING).join().join();
      const containers = fields(await call("ListContainers", filter), 1);
      const sandboxes = fields(await call("ListPodSandbox", new BinaryWriter()), 1);
      const podLabels = new Map(sandboxes.map((sandbox) => [text(sandbox, 1), strings(sandbox, 5)]));
      return containers.map((container) => ({
        id: text(container, 1),
        sandboxId: text(container, 2),
        podLabels: podLabels.get(text(container, 2)) ?? {},
        annotations: strings(container, 9),
      }));
    },
    async stop(id, seconds) {
      await call("StopContainer", withId(id).tag(2, WireType.Varint).int64(seconds), seconds);
    },
    async exec(id, command, seconds) {
      const request = withId(id);
      for (const word of command) request.tag(2, WireType.LengthDelimited).string(word);
      await call("ExecSync", request.tag(3, WireType.Varint).int64(seconds), seconds);
    },
    async podAddress(sandboxId) {
      const [status] = fields(await call("PodSandboxStatus", withId(sandboxId)), 1);
      return text(fields(status, 5)[0], 1);
    },
  };
}
