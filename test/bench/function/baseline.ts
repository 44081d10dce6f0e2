// Bundles and starts echo.ts.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";
import { BUNDLE_OPTIONS } from "../../../scripts/bundle-options.ts";
import { startServer } from "./server.ts";

/** With a `response`, it answers with that one's desired state. */
export async function startEcho(directory: string, response?: Uint8Array) {
  const [outfile, responseFile] = [join(directory, "echo.mjs"), join(directory, "response.bin")];
  await build({ ...BUNDLE_OPTIONS, entryPoints: [join(import.meta.dirname, "echo.ts")], outfile });
  if (response) await writeFile(responseFile, response);
  return startServer(outfile, [], response && { RESPONSE_FILE: responseFile });
}
