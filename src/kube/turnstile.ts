/**
 * Lets a few calls run at once, and the rest in order. A call gives up its place after `patienceMs`, so those that
 * hang, as on a dead admission webhook, hardly hold up the others.
 */
export class Turnstile {
  readonly #waiting: (() => void)[] = [];
  #free: number;

  constructor(
    places: number,
    private readonly patienceMs: number,
  ) {
    this.#free = places;
  }

  async pass<T>(call: () => Promise<T>): Promise<T> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));

    let holdsPlace = true;
    const handOn = (): void => {
      if (!holdsPlace) return;
      holdsPlace = false;
      const next = this.#waiting.shift();
      if (next) next();
      else this.#free++;
    };
    const patience = setTimeout(handOn, this.patienceMs);
    try {
      return await call();
    } finally {
      clearTimeout(patience);
      handOn();
    }
  }
}
