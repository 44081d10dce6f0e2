/** What the provider and the copier agree on. Every answer but the archive is lines of JSON, at least one in two seconds. */
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { linesOf } from "../async/lines.ts";

export const COPIER_PORT = 8080;
export const COPIER_PROGRAM = "/opt/devenv/copier.mjs";
/** Where a copier's pod mounts the folder that holds the volume's. */
export const COPIER_MOUNT = "/volumes";

export interface Measure {
  /** On disk. */
  readonly bytes: number;
  /** It has files, or the mark of a volume in use. */
  readonly holdsData: boolean;
  readonly freeBytes: number;
}

export interface Progress {
  readonly copiedBytes?: number;
  readonly isVerifying?: boolean;
}

export interface Line<Result> extends Progress {
  readonly result?: Result;
  readonly error?: string;
}

export interface Copier {
  readonly address: string;
  readonly token: string;
}

const SILENCE_MS = 20_000;

/** Fails if the other side falls silent, as one that has lost its power or its tunnel does. */
export async function openCopier(
  { address, token }: Copier,
  path: string,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const headers = { authorization: token };
  const call = request(`http://${address}${path}`, { headers, signal, agent: false, timeout: SILENCE_MS });
  call.on("error", () => undefined).on("timeout", () => call.destroy(new Error(`${address} does not answer`)));
  const [response] = (await once(call.end(), "response")) as [IncomingMessage];
  if (response.statusCode === 200) return response;
  response.destroy();
  throw new Error(`${address} answers ${response.statusCode}`);
}

export async function askCopier<Result>(
  copier: Copier,
  path: string,
  signal: AbortSignal,
  onProgress?: (progress: Progress) => Promise<void>,
): Promise<Result> {
  const input = await openCopier(copier, path, signal);
  try {
    for await (const text of linesOf(input)) {
      const { result, error, ...progress } = JSON.parse(text) as Line<Result>;
      if (error !== undefined) throw new Error(error);
      if (result !== undefined) return result;
      await onProgress?.(progress);
    }
    throw new Error(`${copier.address} broke off`);
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === "ECONNRESET" ? new Error(`${copier.address} broke off`) : error;
  } finally {
    input.destroy();
  }
}
