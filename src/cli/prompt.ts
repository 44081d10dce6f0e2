import { createInterface, type Interface } from "node:readline";
import { Writable } from "node:stream";
import { Fault } from "../api/fault.ts";

export interface Prompter {
  /** Whether a person is there to answer what no flag asked for. */
  readonly interactive?: boolean;
  /** Never echoed, and never empty. `what` completes "Enter …". */
  secret(what: string): Promise<string>;
  confirm(question: string): Promise<boolean>;
}

/** Questions go to standard error. Each answer is a line from the terminal, or from whatever standard input is. */
export async function withPrompter<T>(work: (prompter: Prompter) => Promise<T>): Promise<T> {
  const { stdin, stderr } = process;
  let reader: Interface | undefined;
  let lines: AsyncIterator<string, undefined> | undefined;

  async function ask(question: string, hidden: boolean): Promise<string | undefined> {
    // In terminal mode readline does the echoing, here into nothing.
    const output = new Writable({ write: (_chunk, _encoding, done) => done() });
    if (!lines || stdin.isTTY) {
      reader = createInterface({ input: stdin, output, terminal: hidden && stdin.isTTY === true });
      lines = reader[Symbol.asyncIterator]();
    }
    stderr.write(question);
    const { value } = await lines.next();
    // Closing the reader lets Ctrl-C work again. A pipe's reader stays open, because it may have buffered the next answers.
    if (stdin.isTTY) reader?.close();
    if (hidden || !stdin.isTTY) stderr.write("\n");
    return value;
  }

  const missing = (problem: string, remedy: string): Fault => new Fault({ reason: "AnswerMissing", problem, remedy });
  try {
    return await work({
      interactive: stdin.isTTY,
      async secret(what) {
        const answer = await ask(`Enter ${what}: `, true);
        if (answer) return answer;
        throw missing(`Nothing was given as ${what}`, "type it, or give it as a line on standard input");
      },
      async confirm(question) {
        const answer = await ask(`${question} (y/N): `, false);
        if (answer === undefined) throw missing("Nobody answered, so nothing was removed", "pass --yes");
        return /^y(es)?$/i.test(answer.trim());
      },
    });
  } finally {
    reader?.close();
  }
}
