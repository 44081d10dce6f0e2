import type { Kube } from "../kube/client.ts";

const CHECK_MS = 10_000;
/** Five minutes. Checks are counted, not timed, so that a laptop's sleep counts as one at most. */
const CHECKS_TO_FAIL = 30;

/** Something that is not working now. `what` stays the same for as long as that lasts. */
export interface Problem {
  readonly what: string;
  readonly cause?: string;
}

/** Decides what /healthz answers. A problem counts once it has lasted five minutes with the API server ready. */
export class Health {
  readonly #sources: (() => Problem[])[] = [];
  #problems: (Problem & { checks: number })[] = [];

  constructor(
    private readonly kube: Pick<Kube, "request">,
    signal: AbortSignal,
  ) {
    const timer = setInterval(() => void this.#check(), CHECK_MS).unref();
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  monitor(source: () => Problem[]): void {
    this.#sources.push(source);
  }

  /** One sentence for each lasting problem. Empty when healthy. */
  failures(): string[] {
    const lasting = this.#problems.filter(({ checks }) => checks >= CHECKS_TO_FAIL);
    return lasting.map(({ what, cause }) => (cause ? `${what}: ${cause}` : what));
  }

  async #check(): Promise<void> {
    let problems = this.#sources.flatMap((source) => source());
    // Without the API server nothing can work, and restarting the provider would not help.
    if (problems.length > 0) await this.kube.request("GET", "/readyz").catch(() => (problems = []));
    const before = new Map(this.#problems.map(({ what, checks }) => [what, checks]));
    this.#problems = problems.map((problem) => ({ ...problem, checks: (before.get(problem.what) ?? 0) + 1 }));
  }
}
