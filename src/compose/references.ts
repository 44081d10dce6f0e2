// Finds which of an environment's objects another one refers to. Crossplane's references give a name but seldom a
// kind, so the kind is read from the field's name. When that fails, every candidate counts: too much is kept, never
// too little.
import { groupedBy } from "./grouped.ts";
import { isProviderConfig, specOf } from "./managed.ts";
import { groupOf, isRecord, qualifiedKind, SECRET, type KubeObject } from "./objects.ts";

export interface Referable {
  readonly object: KubeObject;
  readonly managed: boolean;
}

interface Reference {
  /** The field's name in lower case, without its ending: `vpcid` for `vpcIdRef`. */
  readonly subject: string;
  /** `Name` is a plain string, as in `secretName`. */
  readonly form: "Ref" | "Selector" | "Name";
  readonly name?: string;
  readonly kind?: unknown;
  readonly labels?: unknown;
}

function* referencesIn(value: unknown, field = ""): Iterable<Reference> {
  if (Array.isArray(value)) {
    for (const item of value) yield* referencesIn(item, field);
    return;
  }
  const [, stem = "", form] = /^(.+)(Ref|Selector|Name)s?$/.exec(field) ?? [];
  const subject = stem.toLowerCase();
  if (form === "Name" && typeof value === "string") yield { subject, form, name: value };
  if (!isRecord(value)) return;
  if (form === "Ref" && typeof value.name === "string") yield { subject, form, name: value.name, kind: value.kind };
  if (form === "Selector" && ("matchLabels" in value || "matchControllerRef" in value)) {
    yield { subject, form, labels: value.matchLabels };
  }
  for (const [key, inner] of Object.entries(value)) yield* referencesIn(inner, key);
}

/** Whether a field such as `dbSubnetGroupNameRef` or `networkRef` names the kind, SubnetGroup or VirtualNetwork. */
function namesKind(subject: string, { kind }: KubeObject): boolean {
  const forms = [subject, subject.replace(/(id|arn|name|key)$/, "")].filter(Boolean);
  return forms.some((form) => form.endsWith(kind.toLowerCase()) || kind.toLowerCase().endsWith(form));
}

const hasLabels = ({ metadata }: KubeObject, labels: unknown): boolean =>
  Object.entries(isRecord(labels) ? labels : {}).every(([key, value]) => metadata.labels?.[key] === value);

/** A provider's ProviderConfig is in the group of its resources, or in a parent of it. */
const configures = (config: KubeObject, resource: KubeObject): boolean =>
  `.${groupOf(resource)}`.endsWith(`.${groupOf(config)}`);

/** The matches of `test`, or of `fallback` if there are none. */
function preferring<Item>(
  items: readonly Item[],
  test: (item: Item) => boolean,
  fallback: (item: Item) => boolean,
): Item[] {
  const matches = items.filter(test);
  return matches.length > 0 ? matches : items.filter(fallback);
}

const isSecret = ({ object }: Referable): boolean => qualifiedKind(object) === SECRET.kind;

function connectionSecretOf({ object }: Referable): unknown {
  const reference = specOf(object).writeConnectionSecretToRef;
  return isRecord(reference) ? reference.name : undefined;
}

/** For each object, the others that it refers to. */
export function resolveReferences<Item extends Referable>(items: readonly Item[]): Map<Item, Item[]> {
  const byName = groupedBy(items, ({ object }) => object.metadata.name);
  const bySecretWritten = groupedBy(items, connectionSecretOf);
  const managed = items.filter((item) => item.managed);

  function targetsOf(user: Item, { subject, form, name = "", kind, labels }: Reference): Item[] {
    const isNamedKind = ({ object }: Item): boolean => namesKind(subject, object);
    if (form === "Selector") {
      const selected = user.managed ? managed.filter((item) => item !== user && hasLabels(item.object, labels)) : [];
      return preferring(selected, isNamedKind, () => true);
    }
    const named = (byName.get(name) ?? []).filter((item) => item !== user);
    if (subject === "providerconfig") {
      const configs = named.filter(({ object }) => isProviderConfig(object) && object.kind === (kind ?? object.kind));
      // A Claim or an XR is in no provider's group, and may compose the resources of any.
      const isComposite = !("forProvider" in specOf(user.object));
      return configs.filter(({ object }) => isComposite || configures(object, user.object));
    }
    if (subject === "writeconnectionsecretto") return named.filter(isSecret);
    // A connection Secret goes with the resource that writes it.
    if (/secret(key)?$/.test(subject)) return [...named.filter(isNamedKind), ...(bySecretWritten.get(name) ?? [])];
    if (typeof kind === "string") return named.filter(({ object }) => object.kind === kind);
    return preferring(named, isNamedKind, (item) => form === "Ref" && (item.managed || isSecret(item)));
  }

  return new Map(
    items.map((user) => {
      const spec = specOf(user.object);
      const references = [...referencesIn(user.managed ? { providerConfigRef: { name: "default" }, ...spec } : spec)];
      const targets = new Set(references.flatMap((reference) => targetsOf(user, reference)));
      targets.delete(user);
      return [user, [...targets]];
    }),
  );
}
