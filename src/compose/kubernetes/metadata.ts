/** Labels, annotations, and the selectors that match labels. */
import type { ILabelSelector } from "@kubernetes-models/apimachinery/apis/meta/v1/LabelSelector";
import type { ILabelSelectorRequirement } from "@kubernetes-models/apimachinery/apis/meta/v1/LabelSelectorRequirement";
import type { IObjectMeta } from "@kubernetes-models/apimachinery/apis/meta/v1/ObjectMeta";
import type { FieldError } from "../../api/validate.ts";
import { annotationKey, labelValue, oneOf, qualifiedName } from "./formats.ts";
import { missing, notValid, onlyWhen, rule, wrong, type Rules } from "./rule.ts";

const MAX_ANNOTATION_BYTES = 256 * 1024;

export const sizeOf = (texts: readonly string[]): number =>
  texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);

/** Whether a selector's requirement has as many values as its operator takes. */
export function* checkValues({ operator, values = [] }: ILabelSelectorRequirement): Iterable<FieldError> {
  if (/In$/.test(operator) && values.length === 0) yield missing(["values"], `list the values for ${operator}`);
  if (/Exists?$/.test(operator) && values.length > 0) yield onlyWhen(["values"], "with operator In or NotIn");
  if (/^[GL]t$/.test(operator) && values.length !== 1) yield notValid(["values"], `give ${operator} exactly one value`);
}

export const metadataRules: Rules = {
  "meta/v1/ObjectMeta": rule<IObjectMeta>({
    keys: { labels: qualifiedName, annotations: annotationKey },
    formats: { labels: labelValue },
    *check({ annotations = {} }) {
      if (sizeOf(Object.entries(annotations).flat()) <= MAX_ANNOTATION_BYTES) return;
      yield wrong(["annotations"], "is larger than 256 KiB", "move the long ones to a ConfigMap");
    },
  }),
  "meta/v1/LabelSelector": rule<ILabelSelector>({
    keys: { matchLabels: qualifiedName },
    formats: { matchLabels: labelValue },
  }),
  "meta/v1/LabelSelectorRequirement": rule<ILabelSelectorRequirement>({
    formats: { key: qualifiedName, operator: oneOf("In", "NotIn", "Exists", "DoesNotExist"), values: labelValue },
    check: checkValues,
  }),
};
