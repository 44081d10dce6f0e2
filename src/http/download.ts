import { createHash } from "node:crypto";
import { createWriteStream, openSync } from "node:fs";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { interceptors, request } from "undici";
import { whyNoAnswer } from "./failure.ts";
import { dispatcherFor } from "./proxy.ts";

/** A stalled transfer ends, and a slow one goes on. */
const SILENCE_MS = 30_000;
const MAX_REDIRECTS = 10;

async function get<T>(url: string, env: NodeJS.ProcessEnv, read: (body: Readable) => Promise<T>): Promise<T> {
  const dispatcher = dispatcherFor(new URL(url).hostname, env);
  try {
    const { statusCode, body } = await request(url, {
      dispatcher: dispatcher.compose(interceptors.redirect({ maxRedirections: MAX_REDIRECTS })),
      headersTimeout: SILENCE_MS,
      bodyTimeout: SILENCE_MS,
    });
    if (statusCode === 200) return await read(body);
    await body.dump();
    throw new Error(`the server answers ${statusCode}`);
  } catch (cause) {
    throw new Error(`${url}: ${whyNoAnswer(cause)}`, { cause });
  } finally {
    await dispatcher.destroy();
  }
}

export const downloadText = (url: string, env: NodeJS.ProcessEnv): Promise<string> => get(url, env, text);

/** Creates the file once the server has begun to send it, and returns its SHA-256. */
export const downloadFile = (url: string, file: string, env: NodeJS.ProcessEnv): Promise<string> =>
  get(url, env, async (body) => {
    const hash = createHash("sha256");
    body.on("data", (chunk: Buffer) => hash.update(chunk));
    // Flushed, so that a power cut cannot leave half a program under the name that the file gets next.
    await pipeline(body, createWriteStream(file, { fd: openSync(file, "w"), flush: true }));
    return hash.digest("hex");
  });
