import { parseDocument } from "yaml";
import { Fault } from "../../api/fault.ts";
import { type Policy, policySchema } from "../../api/policy.ts";
import { formatPath, validate } from "../../api/validate.ts";

/**
 * Puts the policy into the Composition before it is packaged. An edit in the cluster would not last: the Configuration
 * owns the Composition and puts its own back.
 */
export const withPolicy = (documents: readonly string[], policy: object): string[] =>
  documents.map((text) => {
    // Crossplane reads YAML 1.1, where an unquoted `yes` is no string.
    const document = parseDocument(text, { version: "1.1" });
    if (document.get("kind") !== "Composition") return text;
    document.setIn(["spec", "pipeline", 0, "input"], policy);
    return document.toString();
  });

/** Checked as `render` and `validate` check it. */
export async function readPolicy(file: string | undefined): Promise<object | undefined> {
  if (file === undefined) return undefined;
  const { load } = await import("../offline/load.ts");
  return (await load([], { policy: file })).policy as object;
}

/** With every default filled in. One that an earlier run remembered has not been checked by this release yet. */
export function effectivePolicy(given: object = {}): Policy {
  const { value, errors } = validate(policySchema, given);
  if (!errors) return value;
  throw new Fault({
    reason: "InvalidPolicy",
    problem: `In the installed policy, ${errors.map(({ path, problem }) => `${formatPath(path)} ${problem}`).join(", ")}`,
    remedy: "pass a corrected one with --policy",
  });
}
