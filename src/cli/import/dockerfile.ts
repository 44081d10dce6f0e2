/** Pure: whether an image that is built from a folder already has the files that a service mounts from it. */
import { isAbsolute, posix, relative, sep } from "node:path";

/** The path of `inner` within `outer`, with slashes. Undefined if it lies elsewhere. */
export function within(outer: string, inner: string): string | undefined {
  const path = relative(outer, inner).split(sep).join("/");
  return /^\.\.(\/|$)/.test(path) || isAbsolute(path) ? undefined : path;
}

/** Where the Dockerfile's COPY and ADD lines put a path of the context. Relative, if no WORKDIR has said more. */
function* destinationsOf(path: string, dockerfile: string): Iterable<string> {
  let folder = ".";
  const from = (place: string): string => (posix.isAbsolute(place) ? place : posix.join(folder, place));
  for (const line of dockerfile.replace(/\\\s*\n/g, " ").split("\n")) {
    const [instruction = "", ...words] = line.match(/[^\s"[\],]+/g) ?? [];
    if (/^workdir$/i.test(instruction)) folder = from(words.join(" "));
    if (!/^(copy|add)$/i.test(instruction) || words.some((word) => word.startsWith("--from"))) continue;
    const [to = "", ...sources] = words.filter((word) => !word.startsWith("--")).reverse();
    for (const source of sources) {
      const rest = within(posix.join("/", source), posix.join("/", path));
      if (rest !== undefined) yield posix.join(from(to), rest);
      // A file that is copied into a folder keeps its name.
      if (rest === "") yield posix.join(from(to), posix.basename(path));
    }
  }
}

export function isInImage(mount: { source: string; target: string }, context: string, dockerfile = ""): boolean {
  if (within(mount.source, context) !== undefined) return true;
  const path = within(context, mount.source);
  const target = posix.join(mount.target, "/");
  const leadsThere = (place: string): boolean =>
    posix.isAbsolute(place) ? target === posix.join(place, "/") : target.endsWith(posix.join("/", place, "/"));
  return path !== undefined && [...destinationsOf(path, dockerfile)].some(leadsThere);
}
