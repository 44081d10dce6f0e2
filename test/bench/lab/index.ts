// Importing this attaches to the running lab.
import { removeBareLink } from "./bare.ts";
import { close } from "./bench-lab.ts";
import { removeHosts } from "./hosts.ts";

export { distanceBench } from "./distance.ts";
export { footprintBench } from "./footprint.ts";
export { join10Bench, joinBench } from "./joins.ts";
export { moveBench } from "./move.ts";
export { previewsBench } from "./previews.ts";
export { projectBench } from "./project.ts";
export { restBench } from "./rest.ts";
export { tunnelBench } from "./tunnel.ts";
export { workbenchBench } from "./workbench.ts";

export async function detach() {
  await removeBareLink();
  await removeHosts();
  close();
}
