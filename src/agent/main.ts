import { runAgent } from "./agent.ts";
import { relay } from "./relay.ts";

if (process.argv[2] === "relay") relay();
else await runAgent();
