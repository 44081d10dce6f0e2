import { connect, inspect, installDocker } from "./prepare-host.ts";
import { raiseTunnel } from "./raise-tunnel.ts";
import { awaitNetwork, provePath, register } from "./register-node.ts";
import { finishUpgrade, loadImage, startAgent } from "./run-agent.ts";
import type { Step } from "./step.ts";

export const STEPS: readonly Step[] = [
  connect,
  inspect,
  installDocker,
  loadImage,
  startAgent,
  raiseTunnel,
  register,
  awaitNetwork,
  provePath,
  finishUpgrade,
];
