/** Prints the results of checks as they come. */
import { Fault, messageOf } from "../../api/fault.ts";
import { report } from "../output.ts";

/** A login in a URL, such as a kubeconfig's server or proxy may have. */
const USER_INFO = /(?<=:\/\/)[^\s/]*@/g;

export class Report {
  failures = 0;

  constructor(private readonly print: (line: string) => void = report) {}

  heading(title: string): void {
    this.#line(title);
  }

  passed(subject: string, found: string): void {
    this.#line(`  ok    ${subject}: ${found}`);
  }

  /** For something that does not stop an installation or a join. */
  warned(subject: string, problem: string, remedy: string): void {
    this.#finding("warn", subject, problem, remedy);
  }

  failed(subject: string, problem: string, remedy?: string): void {
    this.failures++;
    this.#finding("FAIL", subject, problem, remedy);
  }

  failedWith(subject: string, error: unknown): void {
    if (error instanceof Fault) this.failed(subject, error.problem, error.remedy);
    else this.failed(subject, messageOf(error));
  }

  /** Reports what `check` found, or why it threw. */
  async check(subject: string, check: () => Promise<string> | string): Promise<void> {
    try {
      this.passed(subject, await check());
    } catch (error) {
      this.failedWith(subject, error);
    }
  }

  #finding(mark: string, subject: string, problem: string, remedy?: string): void {
    this.#line(`  ${mark}  ${subject}: ${problem}`);
    if (remedy) this.#line(`        To fix: ${remedy}.`);
  }

  #line(text: string): void {
    this.print(text.replace(USER_INFO, ""));
  }
}
