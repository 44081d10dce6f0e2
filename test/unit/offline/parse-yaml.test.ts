import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { isMap, isScalar, LineCounter, parseDocument, stringify, visit } from "yaml";
import { parseObjects } from "../../../src/cli/files/read.ts";

const first = (text: string) => parseObjects(text, "f")[0]!;

it.each([
  ["~", null],
  ["Yes", true],
  ["off", false],
  ["n", false],
  ["yES", "yES"],
  ["0644", 420],
  ["0o17", 15],
  ["089", 89],
  ["0x1F", 31],
  ["-1.5e3", -1500],
  ["1:30", "1:30"],
  ["2026-01-01", "2026-01-01"],
  ["!!str 1", "1"],
  ["!Ref name", "name"],
  ["!GetAtt [a, b]", ["a", "b"]],
])("reads %s as kubectl does", (written, value) => expect(first(`a: ${written}`).value).toEqual({ a: value }));

it("reads a map of many keys, and a merge in each of many items", () => {
  const keys = Array.from({ length: 60_000 }, (_, index) => `k${index}: v\n`);
  expect(Object.keys(first(keys.join("")).value)).toHaveLength(60_000);
  const { list } = first(`base: &b {a: 1, b: 2}\nlist:\n${"- <<: *b\n".repeat(10_000)}`).value;
  expect(list).toEqual(Array(10_000).fill({ a: 1, b: 2 }));
});

it("counts what aliases add over the whole file", () => {
  const document = `---\na: &a ${"x".repeat(1000)}\nb: [${"*a,".repeat(1000)}]\n`;
  expect(parseObjects(document.repeat(3), "f")).toHaveLength(3);
  expect(() => parseObjects(document.repeat(4), "f")).toThrow("f:11: its aliases cannot be expanded");
});

describe("the line of a field", () => {
  const text = `# one\n---\nbase: &b\n  name: image\n  image: x\nlist:\n  -\n  - *b\n  - <<: *b\n    own: 1\n`;

  it.each([
    [[], 3],
    [["base", "image"], 5],
    [["base", "absent"], 3],
    [["list", 1, "name"], 4],
    [["list", 2, "own"], 10],
    [["list", 2, "name"], 9],
  ])("of %j is %d", (path, line) => expect(first(text).locate(path)).toBe(`f:${line}`));

  it("is where another parser finds it, in any layout", () => {
    const word = fc.constantFrom("a", "b", "name", "two words", "x: y", "one\ntwo\n");
    const { map } = fc.letrec((tie) => ({
      value: fc.oneof({ maxDepth: 4 }, word, fc.array(tie("value"), { maxLength: 3 }), tie("map")),
      map: fc.dictionary(fc.constantFrom("a", "b", "name", "x: y"), tie("value"), { maxKeys: 3 }),
    }));
    const layouts = fc.constantFrom(
      (value: unknown) => stringify(value),
      (value: unknown) => stringify(value, { indentSeq: false }),
      (value: unknown) => stringify(value, { collectionStyle: "flow", lineWidth: 20 }),
      (value: unknown) => JSON.stringify(value, null, 2),
    );
    const property = fc.property(map, layouts, (value, write) => {
      const written = write(value);
      const source = first(written);
      const lineCounter = new LineCounter();
      expect(source.value).toEqual(value);
      visit(parseDocument(written, { lineCounter }), {
        Pair(_index, pair, ancestors) {
          const path = [...ancestors, pair].flatMap((node, depth, all) => {
            if ("key" in node) return isScalar(node.key) ? String(node.key.value) : [];
            return "items" in node && !isMap(node) ? node.items.indexOf(all[depth + 1]) : [];
          });
          expect(source.locate(path)).toBe(`f:${lineCounter.linePos(pair.key.range[0]).line}`);
        },
      });
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});
