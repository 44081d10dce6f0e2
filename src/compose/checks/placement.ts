import { ENGINE_SCOPE } from "../../api/environment.ts";
import { checkAs } from "../kubernetes/objects.ts";
import { under } from "../kubernetes/rule.ts";
import type { Environment } from "./environment.ts";
import { forbidden, invalid, invalidField, type Refusal } from "./refusal.ts";

export function* checkPlacement({ spec, namespace, mayUseEngine }: Environment): Iterable<Refusal> {
  const { placement = [] } = spec;
  if (placement.length > 0 && namespace === "kube-system") {
    yield invalidField(["spec", "placement"], "would move the cluster's own pods", "use another namespace");
  }
  for (const [index, { selector = {}, scope }] of placement.entries()) {
    const path = ["spec", "placement", index];
    yield* under([...path, "selector"], checkAs("meta/v1/LabelSelector", selector)).map(invalid);
    if (scope === ENGINE_SCOPE && !mayUseEngine)
      yield forbidden([...path, "scope"], "is engine", "nodes.engineNamespaces");
  }
}
