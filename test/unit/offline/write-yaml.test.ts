import fc from "fast-check";
import { expect, it } from "vitest";
import { toYamlDocuments } from "../../../src/cli/offline/write-yaml.ts";
import { toYaml } from "../../../src/cli/output.ts";

const PIECES = [
  ..."y N yes No ON off true False NULL ~ e E e3 E-3 .inf .NaN 0 1 07 0x1f 0o7 1_0 1:30 2026-01-01".split(" "),
  ..."a name - --- ... % << = ? : # , [ { & * ! | > ' \" \\ / . _ é __proto__".split(" "),
  ...[" ", "\t", "\n", "\r", "\u0000", "\u0085", "\u2028", "\ud800", "long".repeat(12), "x".repeat(1020)],
];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 3 }).map((pieces) => pieces.join(""));
const { record } = fc.letrec<{ record: object; value: unknown }>((tie) => ({
  record: fc.dictionary(text, tie("value"), { maxKeys: 3 }),
  value: fc.oneof(
    { maxDepth: 4 },
    text,
    fc.oneof(fc.double(), fc.boolean(), fc.constantFrom(null, undefined, 0, -0)),
    fc.array(tie("value"), { maxLength: 3 }),
    tie("record"),
  ),
}));

it("writes exactly what the YAML library writes", () => {
  fc.assert(
    fc.property(fc.array(record, { maxLength: 3 }), (values) => {
      expect(toYamlDocuments(values)).toBe(values.map((value) => `---\n${toYaml(value)}`).join(""));
    }),
    { numRuns: 1000 },
  );
});
