import { join } from "node:path";
import { versions } from "../addresses.ts";
import { push } from "../images/oci.ts";
import { addToLaptop, onLaptop } from "../machine/laptop.ts";
import { kindImages, kindTools } from "./images.ts";

/** Lets `kind create cluster --image kindest/node:VERSION` work on the laptop. */
export async function provideKind() {
  for (const [name, image] of Object.entries(await kindImages())) await push(name, image);
  await addToLaptop({ kind: join(await kindTools(), "bin/kind") });
  // The laptop's Docker outlives the lab, and may have an earlier build under this name.
  await onLaptop(["docker", "pull", `kindest/node:v${versions.kubernetes}`]);
}
