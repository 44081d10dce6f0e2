import { PassThrough } from "node:stream";
import { expect, it, vi } from "vitest";
import { withPrompter } from "../../../src/cli/prompt.ts";
import { useScratch } from "./support.ts";

const scratch = useScratch();
const piped = (text: string) => vi.spyOn(process, "stdin", "get").mockReturnValue(new PassThrough().end(text) as never);

it("takes each answer from a line of standard input, and repeats none", async () => {
  piped(" open sesame \r\nYes");
  const answers = await withPrompter(async (ask) => [await ask.secret("it"), await ask.confirm("Sure?")]);
  expect(answers).toEqual([" open sesame ", true]);
  expect(scratch.stderr).toBe("Enter it: \nSure? (y/N): \n");
});

it("takes silence for no answer, and an empty line for no", async () => {
  piped("");
  await expect(withPrompter((ask) => ask.secret("it"))).rejects.toMatchObject({ reason: "AnswerMissing" });
  piped("\n");
  expect(await withPrompter((ask) => ask.confirm("Sure?"))).toBe(false);
});
