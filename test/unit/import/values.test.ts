import fc from "fast-check";
import { expect, it } from "vitest";
import { asText, isPublic, publicWords } from "../../../src/cli/import/values.ts";

it.each([
  ["a$b", "a$$b", true],
  ["5", "${N:-5}", true],
  ["6", "${N:-5}", false],
  ["a-", "a-$N", true],
  ["a-x", "a-${N:?set it}", false],
  ["x", "${A:-${B}}", false],
  ["x", undefined, false],
  ["x", null, false],
  ["8080", 8080, true],
])("%j from the template %j is public: %s", (value, template, expected) => {
  expect(isPublic(value, template)).toBe(expected);
});

it.each([
  [["psql", "postgres", "postgres"], "psql ${PW} postgres", [true, false, true]],
  [["a", "b", "c", "b"], "a ${FLAGS} b", [true, false, false, true]],
  [["a", "b"], "a ${FLAGS} b", [true, true]],
  [["sh", "-c", "x y"], "sh -c 'x ${Y}'", [true, true, false]],
  [["a b", "$c"], "'a b' $$c", [true, true]],
  [["a", "x"], "a '${OPEN}", [false, false]],
])("of the words %j from %j, the public ones are %j", (words, template, expected) => {
  expect(publicWords(words, template)).toEqual(expected);
});

it("keeps any text from being expanded by Kubernetes", () => {
  const expanded = (text: string) => text.replace(/\$\$|\$\([^)]*\)/g, (found) => (found === "$$" ? "$" : "!"));
  const texts = fc.string({ unit: fc.constantFrom("$", "(", ")", "A") });
  fc.assert(
    fc.property(texts, (text) => expanded(asText(text)) === text),
    { seed: 17 },
  );
});
