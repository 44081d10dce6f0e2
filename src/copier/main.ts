// copier serve FOLDER TOKEN-DIGEST | copier digest FOLDER
import { COPIER_PORT } from "../api/copier.ts";
import { messageOf } from "../api/fault.ts";
import { digestOf } from "./digest.ts";
import { copierServer } from "./server.ts";

const [node = "", program = "", command, folder = "", tokenDigest = ""] = process.argv;

if (command === "serve") {
  copierServer({ folder, tokenDigest, digestCommand: [node, program, "digest"] }).listen(COPIER_PORT);
  // As PID 1, a process gets no default handler.
  process.on("SIGTERM", () => process.exit());
} else {
  try {
    process.stdout.write(digestOf(folder));
  } catch (error) {
    console.error(messageOf(error));
    process.exitCode = 1;
  }
}
