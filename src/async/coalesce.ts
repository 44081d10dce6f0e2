/** Runs `work` one call at a time. Calls that arrive while one is waiting its turn share that turn. */
export function coalesce(work: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> = Promise.resolve();
  let waiting: Promise<void> | undefined;
  const takeTurn = (): Promise<void> => {
    waiting = undefined;
    return (running = work());
  };
  return () => (waiting ??= running.then(takeTurn, takeTurn));
}
