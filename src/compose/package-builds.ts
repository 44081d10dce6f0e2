interface Reference {
  readonly repository: string;
  readonly owner: string;
  readonly name: string;
  readonly tag?: string;
  readonly digest?: string;
}

function parse(reference: string): Reference {
  const [, repository = "", tag, digest] = /^(.*?)(?::([^/:@]+))?(?:@(.*))?$/.exec(reference) ?? [];
  const [name = "", owner = ""] = repository.split("/").slice(1).reverse();
  return { repository, owner, name, tag, digest };
}

/** Whether `installed` is what was asked for. A digest decides if one is asked for, and otherwise the tag. */
export function satisfies(installed: string, wanted: string): boolean {
  const [have, want] = [parse(installed), parse(wanted)];
  if (want.digest !== undefined) return have.digest === want.digest;
  return have.repository === want.repository && have.tag === want.tag;
}

/** Each member of a family installs its publisher's `provider-family-<cloud>`, which defines the ProviderConfig. */
const FAMILY = /^provider-(?:family-(.+)|(aws|azure|gcp-beta|gcp)-.+)$/;
const FAMILY_PUBLISHERS = ["upbound", "crossplane-contrib"];

/** Under these names crossplane-contrib has older providers, whose kinds are in other groups than Upbound's. */
const UNRELATED_NAMESAKES = ["provider-aws", "provider-azure", "provider-gcp"];

function familyOf({ owner, name }: Reference): string | undefined {
  const [, family, cloud] = FAMILY.exec(name) ?? [];
  return FAMILY_PUBLISHERS.includes(owner) ? (family ?? cloud) : undefined;
}

/** Whether two Providers from different repositories are builds of the same, and so define the same kinds. */
export function areRivalBuilds(one: string, other: string): boolean {
  const [a, b] = [parse(one), parse(other)];
  if (a.name === b.name) return a.owner === b.owner || !UNRELATED_NAMESAKES.includes(a.name);
  return a.owner !== b.owner && familyOf(a) !== undefined && familyOf(a) === familyOf(b);
}
