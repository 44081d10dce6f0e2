// Tells the provider which agent image there is. Stand-in hosts have it already, so no layer is asked for.
import { once } from "node:events";
import { createServer } from "node:http";
import { AGENT_REPOSITORY } from "../../../src/host/container.ts";
import { HOME_ADDRESS } from "./layout.ts";

const PORT = 5000;
const DIGEST = "a".repeat(64);

export const AGENT_IMAGE = {
  reference: `${HOME_ADDRESS}:${PORT}/agent:stand-in`,
  nameOnHosts: `${AGENT_REPOSITORY}:${DIGEST.slice(0, 16)}`,
  id: `sha256:${DIGEST}`,
};

export async function startStandInRegistry() {
  const manifest = { config: { digest: AGENT_IMAGE.id, size: 0 }, layers: [] };
  const server = createServer(({ url }, response) =>
    response.end(JSON.stringify(url?.includes("/manifests/") ? manifest : { architecture: "amd64" })),
  );
  await once(server.listen(PORT, HOME_ADDRESS), "listening");
}
