// Works out which objects need which, and so what is kept and in what order the rest is deleted.
// Crossplane's references give a name but seldom a kind, so the kind is read from the field's name. When that fails,
// every candidate counts, so that too much is kept and never too little.
import { hasLabels } from "../kube/resources.ts";
import { connectionSecretOf, isProviderConfig, specOf } from "./managed.ts";
import { isNodeJoin } from "./nodes.ts";
import { groupedBy, groupOf, isRecord, qualifiedKind, SECRET, type KubeObject } from "./objects.ts";

interface Referable {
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

/** A provider's ProviderConfig is in the group of its resources, or in a parent of it. */
const configures = (config: KubeObject, resource: KubeObject): boolean =>
  `.${groupOf(resource)}`.endsWith(`.${groupOf(config)}`);

/** The matches of `test`, or of `fallback` if there are none. */
function preferring<T>(items: readonly T[], test: (item: T) => boolean, fallback: (item: T) => boolean): T[] {
  const matches = items.filter(test);
  return matches.length > 0 ? matches : items.filter(fallback);
}

const isSecret = ({ object }: Referable): boolean => qualifiedKind(object) === SECRET.kind;

/** For each object, the others that it refers to. */
function resolveReferences<Item extends Referable>(items: readonly Item[]): Map<Item, Item[]> {
  // A node needs its machine, but nothing needs a node.
  const candidates = items.filter(({ object }) => !isNodeJoin(object));
  const byName = groupedBy(candidates, ({ object }) => object.metadata.name);
  const bySecretWritten = groupedBy(candidates, ({ object }) => connectionSecretOf(object));
  const managed = candidates.filter((item) => item.managed);

  function targetsOf(user: Item, { subject, form, name = "", kind, labels }: Reference): Item[] {
    const isNamedKind = ({ object }: Item): boolean => namesKind(subject, object);
    if (form === "Selector") {
      const matches = ({ object }: Item): boolean => !isRecord(labels) || hasLabels(object.metadata.labels, labels);
      const selected = user.managed ? managed.filter((item) => item !== user && matches(item)) : [];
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

/** An object that may need others, or be needed. */
export interface Member extends Referable {
  /** Its own reclaim policy is Retain. */
  readonly retained: boolean;
  /** The spec still asks for it. */
  readonly wanted: boolean;
}

export interface Retention<Item> {
  /** What outlives the environment: retained objects, and all that they need. */
  readonly kept: ReadonlySet<Item>;
  /** What the managed resources of the spec need, and so stays even if it has left the spec. */
  readonly inUse: ReadonlySet<Item>;
  /** For each object, the kept objects and managed resources that need it. */
  readonly users: ReadonlyMap<Item, readonly Item[]>;
  /** Managed resources, each with an object that must not be deleted before it. These form no cycle. */
  readonly order: readonly { readonly user: Item; readonly used: Item }[];
}

/** `start`, and all that can be reached from it. */
function reachable<Item>(start: Iterable<Item>, next: (item: Item) => Iterable<Item>): Set<Item> {
  const seen = new Set(start);
  for (const item of seen) for (const other of next(item)) seen.add(other);
  return seen;
}

/** `alsoNeeds` gives what a member needs although it does not refer to it. */
export function retentionOf<Item extends Member>(
  members: readonly Item[],
  alsoNeeds: (member: Item) => Item[] = () => [],
): Retention<Item> {
  const references = resolveReferences(members);
  for (const [member, targets] of references) targets.push(...alsoNeeds(member));
  const needs = (member: Item): Item[] => references.get(member) ?? [];
  const managed = members.filter((member) => member.managed);
  const [retained, wanted] = [members.filter((member) => member.retained), managed.filter((member) => member.wanted)];
  const [kept, inUse] = [reachable(retained, needs), reachable(wanted, needs)];

  // A resource needs its ProviderConfig's Secret itself: the ProviderConfig may go as soon as it is released.
  const uses = managed.flatMap((user) =>
    [...reachable(needs(user), (used) => (used.managed ? [] : needs(used)))]
      .filter((used) => used !== user)
      .map((used) => ({ user, used })),
  );
  const keeps = [...kept].flatMap((user) => (user.managed ? [] : needs(user).map((used) => ({ user, used }))));
  const byUsed = groupedBy([...uses, ...keeps], ({ used }) => used);
  const users = new Map([...byUsed].map(([used, pairs]) => [used, pairs.map(({ user }) => user)]));

  // Resources that need each other would wait for ever, so they go together.
  const below = new Map(managed.map((member) => [member, reachable([member], needs)]));
  return { kept, inUse, users, order: uses.filter(({ user, used }) => !below.get(used)?.has(user)) };
}
