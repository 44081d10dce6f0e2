/** Pure: how each service's image is built. */
import { isAbsolute, relative, sep } from "node:path";
import { fullImageName } from "../../api/image-names.ts";
import type { Build } from "../../api/workload.ts";
import { entriesOf, isRecord } from "../../compose/objects.ts";
import { filled, type Notes } from "./draft.ts";
import type { Files } from "./files.ts";
import type { Service, Template } from "./model.ts";
import { toLabel } from "./names.ts";
import { isPublic, variablesIn } from "./values.ts";

export const isRemote = (context: string): boolean => /^(\w+:\/\/|git@)/.test(context);

interface Place {
  /** Contexts are given relative to this. */
  readonly folder: string;
  readonly files: Files;
  readonly notes: Notes;
}

function buildOf(
  key: string,
  given: NonNullable<Service["build"]>,
  template: unknown,
  place: Place,
): Build | undefined {
  const { context, dockerfile, dockerfile_inline, target, args, ...others } = given;
  const note = place.notes.about(key);
  if (dockerfile_inline !== undefined) return void note("its image is not built. Save dockerfile_inline as a file");
  // Such a URL may hold a token.
  if (isRemote(context) && /^https?:\/\/[^/]*@/.test(context)) {
    return void note("its image is not built, because the URL of its context has a login. Clone it instead");
  }
  for (const [field] of entriesOf(others)) note(`build.${field} is left out`);

  const written = variablesIn(isRecord(template) ? template.args : undefined);
  const set = entriesOf(args).flatMap(([name, value]) => (typeof value === "string" ? [[name, value] as const] : []));
  const shown = set.filter(([name, value]) => isPublic(value, written.get(name)));
  const hidden = set
    .filter((entry) => !shown.includes(entry))
    .map(([name, value]) => [name, Buffer.from(value)] as const);
  const path = (from: string, to: string): string => relative(from, to).split(sep).join("/") || ".";
  return {
    context: isRemote(context) ? context : path(place.folder, context),
    dockerfile:
      dockerfile === "Dockerfile"
        ? undefined
        : dockerfile && isAbsolute(dockerfile)
          ? path(context, dockerfile)
          : dockerfile,
    target,
    args: filled(Object.fromEntries(shown)),
    argsFrom:
      hidden.length > 0 ? place.files.addSecret(`${toLabel(key)}-build`, Object.fromEntries(hidden)) : undefined,
  };
}

/** By service. One that runs the image of another gets that one's build. */
export function buildsOf(
  services: ReadonlyMap<string, Service>,
  template: Template | undefined,
  place: Place,
): Map<string, Build> {
  const builds = new Map<string, Build>();
  const byImage = new Map<string | undefined, Build>();
  for (const [key, { build: given, image }] of services) {
    const build = given && buildOf(key, given, template?.services?.[key]?.build, place);
    if (build) builds.set(key, build);
    if (build && image) byImage.set(fullImageName(image), build);
  }
  for (const [key, { build, image }] of services) {
    const shared = !build && image && byImage.get(fullImageName(image));
    if (shared) builds.set(key, shared);
  }
  return builds;
}
