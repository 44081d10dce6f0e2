/** Follows a project's files, for `up --watch`. */
import { once } from "node:events";
import { join } from "node:path";
import { type ChokidarOptions, type FSWatcher, watch } from "chokidar";
import { messageOf } from "../../api/fault.ts";
import { isRemote } from "../import/build.ts";
import { within } from "../import/dockerfile.ts";
import { say } from "../output.ts";
import type { Recipe } from "./images/build.ts";
import { ignoreFilesOf, rulesOf, unwatchedBy } from "./images/ignore.ts";

interface Followed {
  readonly paths: string[];
  readonly depth?: number;
  /** Set for a build context, with its ignore rules. */
  readonly context?: string;
  readonly rules?: string;
}

function contextOf(recipe: Recipe): Followed[] {
  const { context, dockerfile = join(context, "Dockerfile") } = recipe;
  if (isRemote(context)) return [];
  // Docker reads these even if they are ignored, or outside the context.
  return [
    { paths: [context], context, rules: rulesOf(recipe) },
    { paths: [dockerfile, ...ignoreFilesOf(recipe)], context },
  ];
}

export class Changes {
  private readonly watchers = new Map<string, FSWatcher>();
  private next = new AbortController();
  /** Something has changed that the project is read from, and not only the code that is built. */
  isSourceStale = true;

  /** `onChange` is told of a change to a build context, before the signal aborts. */
  constructor(private readonly onChange: (context: string) => void) {}

  /** Aborts at the first change from now on. */
  signal(): AbortSignal {
    this.next = new AbortController();
    return this.next.signal;
  }

  async follow(folder: string, paths: readonly string[], recipes: readonly Recipe[]): Promise<void> {
    const all: Followed[] = [{ paths: [folder], depth: 0 }, { paths: [...paths] }, ...recipes.flatMap(contextOf)];
    const wanted = new Map(all.filter((each) => each.paths.length > 0).map((each) => [JSON.stringify(each), each]));
    for (const [key, followed] of wanted)
      if (!this.watchers.has(key)) this.watchers.set(key, await this.open(followed));
    for (const [key, watcher] of this.watchers) {
      if (wanted.has(key)) continue;
      this.watchers.delete(key);
      await watcher.close();
    }
  }

  private async open({ paths, depth, context, rules }: Followed): Promise<FSWatcher> {
    const isIgnored = unwatchedBy(rules ?? "");
    const options: ChokidarOptions = {
      depth,
      ignoreInitial: true,
      followSymlinks: !context,
      ignorePermissionErrors: true,
    };
    if (context && rules !== undefined) options.ignored = (path) => isIgnored(within(context, path) ?? "");
    const watcher = watch(paths, options).on("all", () => {
      if (context) this.onChange(context);
      if (rules === undefined) this.isSourceStale = true;
      this.next.abort();
    });
    watcher.on("error", (error) => say(`Cannot follow ${paths.join(", ")}: ${messageOf(error)}`));
    await once(watcher, "ready").catch(() => undefined);
    return watcher;
  }
}
