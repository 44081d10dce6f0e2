import { RunFunctionRequest } from "@crossplane-org/function-sdk-typescript";
import fc from "fast-check";
import { expect, it } from "vitest";
import { decodeRequest } from "../../../src/function/decode-request.ts";
import { message, toStruct } from "./wire.ts";

const key = fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom("managedFields", "constructor"));
const struct = fc.dictionary(key, fc.jsonValue({ maxDepth: 4, stringUnit: "grapheme" }), { maxKeys: 4 });
const resource = fc.record({ resource: struct });
const state = fc.record({ composite: resource, resources: fc.dictionary(key, resource, { maxKeys: 3 }) });

const observing = (...composite: Parameters<typeof message>) => message([2, message([1, message(...composite)])]);
const objectIn = (bytes: Uint8Array) => decodeRequest(bytes).observed?.composite?.resource;

it("reads what the SDK reads", () => {
  const fields = { meta: fc.record({ tag: fc.string() }), observed: state, desired: state, input: struct };
  fc.assert(
    fc.property(fc.record(fields, { requiredKeys: [] }), (request) => {
      const bytes = RunFunctionRequest.encode(RunFunctionRequest.fromPartial(request)).finish();
      expect(JSON.stringify(decodeRequest(bytes))).toBe(JSON.stringify(RunFunctionRequest.decode(bytes)));
    }),
  );
});

it("passes over fields that it does not know", () => {
  expect(objectIn(observing([15, "new"], [1, toStruct({ kind: "X" })], [16, "newer"]))).toEqual({ kind: "X" });
});

it("reads an entry whose value comes before its key", () => {
  const entry = message([2, message([3, "value"])], [1, "managedFields"]);
  expect(objectIn(observing([1, message([1, entry])]))).toEqual({ managedFields: "value" });
});

it("gives no object a prototype", () => {
  const entry = message([1, "__proto__"], [2, message([5, toStruct({ hidden: true })])]);
  expect(Object.getPrototypeOf(objectIn(observing([1, message([1, entry])])))).toBe(Object.prototype);
});

it("refuses a request that is cut short", () => {
  const bytes = observing([1, toStruct({ metadata: { name: "shop", managedFields: [{ manager: "a" }] } })]);
  for (let length = 1; length < bytes.length; length++) expect(() => objectIn(bytes.subarray(0, length))).toThrow();
});
