// run.ts PROJECT [--attach] [FILTER...]: starts a lab, installs the product into it, and runs one project's tests.
import { execa } from "execa";
import { attach, down, LabError, up } from "../lab/index.ts";
import { installInto } from "./support/install.ts";

const [project = "e2e", ...args] = process.argv.slice(2);
const attached = args.includes("--attach");

try {
  // Each test file brings its own hosts.
  const lab = attached ? await attach() : await up({ hosts: 0 });
  if (!attached) await installInto(lab);
  const vitest = ["run", "--project", project, "--reporter", "verbose", ...args.filter((arg) => arg !== "--attach")];
  const { exitCode } = await execa("vitest", vitest, { preferLocal: true, stdio: "inherit", reject: false });
  if (!attached) await down();
  process.exit(exitCode ?? 1);
} catch (error) {
  console.error(error instanceof LabError ? error.message : error);
  process.exit(1);
}
