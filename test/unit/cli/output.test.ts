import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseObjects } from "../../../src/cli/files/read.ts";
import { toYaml } from "../../../src/cli/output.ts";

test.each(["1_000", "0X1F", "-0B1", "0b+0", "+.5", "1e3", "0777", "1:30", "y", "Off", "~", "=", "<<", "2001-1-1", ""])(
  "%j is quoted, since kubectl would not read it as text",
  (text) => expect(toYaml({ value: text })).toBe(`value: "${text}"\n`),
);

test.each(["500m", "1Gi", "10.0.0.1", "postgres:17"])("%j stays plain", (text) =>
  expect(toYaml({ value: text })).toBe(`value: ${text}\n`),
);

test("any text reads back as it was, as a key and as a value", () => {
  const text = fc.oneof(
    fc.string({ unit: fc.constantFrom(..."01x_.e+-:# \t\r\n'\"yn&*|") }),
    fc.string({ unit: "grapheme" }),
  );
  fc.assert(
    fc.property(text, text, (key, value) => {
      const object = { data: { [key]: value }, args: [value] };
      expect(parseObjects(toYaml(object), "output")[0]!.value).toEqual(object);
      expect(parse(toYaml(object), { version: "1.1" })).toEqual(object);
    }),
    { seed: 1, numRuns: 500 },
  );
});
