/** Fills workloads' fields from Secrets, as their `valuesFrom` says, and keeps those values out of the status. */
import { formatPath } from "../../api/validate.ts";
import type { FilledField, ValueFrom } from "../../api/values-from.ts";
import { masking } from "../../api/words.ts";
import { admit, type Admission } from "../admit.ts";
import type { Plan } from "../plan.ts";
import type { Health } from "../report.ts";
import { readValue, type Reading, valueRefused } from "../values.ts";

type Fillable = Partial<Record<FilledField, unknown>> & {
  readonly name: string;
  readonly valuesFrom?: readonly ValueFrom[];
};

/** The workloads with every value that can be read, and why the others cannot. */
export function withValues<Workload extends Fillable>(
  given: readonly Workload[],
  read: (entry: ValueFrom) => Reading,
): { workloads: Workload[]; lacking: Health[] } {
  const lacking: Health[] = [];
  const workloads = given.map((workload) => {
    const fields = (workload.valuesFrom ?? []).flatMap((entry) => {
      const reading = read(entry);
      if ("lacking" in reading) lacking.push(reading.lacking);
      return "value" in reading ? [[entry.toFieldPath, reading.value] as const] : [];
    });
    return { ...workload, ...Object.fromEntries(fields) };
  });
  return { workloads, lacking };
}

type Admitted = NonNullable<Admission["environment"]>;

/**
 * The environment with its workloads' values, admitted again so that a Secret is no way around the policy. With a fault
 * it is given as it was, and must not be applied: a workload that lacks its `volumes` would let go of them.
 */
export function fillWorkloads(plan: Plan, environment: Admitted): { environment: Admitted; faults: Health[] } {
  const { spec, policy } = environment;
  const { composite, assumeReady } = plan.world;
  if (assumeReady || !spec.workloads?.some(({ valuesFrom }) => valuesFrom?.length)) return { environment, faults: [] };
  const { workloads, lacking } = withValues(spec.workloads, (entry) => readValue(plan, [], entry));
  if (lacking.length > 0) return { environment, faults: lacking };
  const filled = admit({ ...composite, spec: { ...composite.spec, workloads } }, policy);
  // Deeper than spec.workloads[0].field, a path could show what the Secret holds.
  const faults = filled.refusals.map(({ path, reason }) => valueRefused(formatPath(path.slice(0, 4)), reason));
  return { environment: faults.length > 0 ? environment : (filled.environment ?? environment), faults };
}

/** The fields whose values a message may quote. */
const QUOTED: readonly string[] = ["aliases", "image", "workingDir", "ports", "resources"] satisfies FilledField[];

const leavesOf = (value: unknown): unknown[] =>
  typeof value === "object" && value !== null ? Object.values(value).flatMap(leavesOf) : [value ?? ""];

/** Gives a function that names the field, wherever a message has a value that these workloads have from a Secret. */
export const maskingValues = (workloads: readonly Fillable[]): ((message: string) => string) =>
  masking(
    workloads.flatMap((workload) =>
      (workload.valuesFrom ?? []).flatMap(({ toFieldPath: field, secretKeyRef: { name, key } }) => {
        const leaves = QUOTED.includes(field) ? leavesOf(workload[field as FilledField]) : [];
        // An image is often named as its workload is, and a message must keep that name.
        const texts = leaves.map(String).filter((text) => text !== workload.name);
        return texts.map((text) => [text, `<key ${key} of the Secret ${name}>`] as const);
      }),
    ),
  );
