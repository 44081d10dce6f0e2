import * as z from "zod";
import { readJson } from "./json.ts";

const problem = z.string().transform((text) => text.slice(0, 400));

/** It is validated because its key ends up in every gateway's configuration: one host must not break the others. */
const reportSchema = z.object({
  format: z.number(),
  publicKey: z.string().regex(/^[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=$/),
  /** SHA-256 of the configuration in force. */
  configDigest: z.string().optional(),
  /** The version of the kubelet or k3s that it runs. */
  version: z.string().optional(),
  /** It holds a client certificate that has not expired. */
  certified: z.boolean(),
  /** The kubelet answers its health check. */
  running: z.boolean(),
  /** Packets cross to the API server's node. Another cluster reads this, and leaves the node alone. */
  reachesCluster: z.boolean().optional(),
  tunnelProblem: problem.optional(),
  downloadProblem: problem.optional(),
  runtimeProblem: problem.optional(),
  /** The joined nodes that it reaches without passing through a home node. */
  direct: z.array(z.string()).readonly(),
  /** The latest thing that it repaired by itself, and when by its own clock. */
  repaired: z.object({ what: problem, at: z.number() }).optional(),
});
export type AgentReport = Readonly<z.infer<typeof reportSchema>>;

/** An agent whose report cannot be read counts as one that does not answer. */
export const parseReport = (text: string | undefined): AgentReport | undefined => readJson(reportSchema, text);
