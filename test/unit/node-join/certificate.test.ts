import { webcrypto } from "node:crypto";
import { Pkcs10CertificateRequestGenerator, SubjectAlternativeNameExtension } from "@peculiar/x509";
import type { Extension, JsonName } from "@peculiar/x509";
import { expect, test } from "vitest";
import type { Kube } from "../../../src/kube/client.ts";
import type { Clock } from "../../../src/provider/awake-clock.ts";
import { checkedRequest, signCertificate } from "../../../src/provider/node-join/cluster/certificate.ts";

const NODE = "nuc.shop.alice";
const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const keys = await webcrypto.subtle.generateKey(ALGORITHM, false, ["sign", "verify"]);

const [GROUP, OWN, OTHER] = [{ O: ["system:nodes"] }, { CN: [`system:node:${NODE}`] }, { CN: ["system:node:other"] }];
const requestFor = async (name: JsonName, extensions: Extension[] = []) =>
  (await Pkcs10CertificateRequestGenerator.create({ name, keys, signingAlgorithm: ALGORITHM, extensions })).toString(
    "pem",
  );
const check = (text: string) => checkedRequest(text, NODE, "nuc.example");
const refused = expect.objectContaining({ reason: "CertificateRefused" });

test("a request for the node's own identity passes, and nothing that follows it", async () => {
  const own = await requestFor([GROUP, OWN]);
  expect(check(`${own}\n`)).toBe(own);
  expect(check(`${own}\n${await requestFor([GROUP, OTHER])}\n`)).toBe(own);
});

test.each<[string, JsonName]>([
  ["another node", [GROUP, OTHER]],
  ["a name that only begins as its own", [GROUP, { CN: [`system:node:${NODE}2`] }]],
  ["a second name", [GROUP, OWN, OTHER]],
  ["a second name in the same part", [GROUP, { CN: [...OWN.CN, ...OTHER.CN] }]],
  ["another group", [{ O: ["system:masters"] }, OWN]],
  ["a second group", [GROUP, { O: ["system:masters"] }, OWN]],
  ["a group that reads like the whole subject", [{ O: [`system:nodes, CN=system:node:${NODE}`] }]],
  ["nobody", []],
])("a request for %s is refused", async (_what, name) => {
  const request = await requestFor(name);
  expect(() => check(request)).toThrow(refused);
});

test("a request with an extension is refused", async () => {
  const request = await requestFor(
    [GROUP, OWN],
    [new SubjectAlternativeNameExtension([{ type: "dns", value: "a.example" }])],
  );
  expect(() => check(request)).toThrow(refused);
});

test.each(["", "no request", "AAAA", "A".repeat(1 << 20)])("text that is no request is refused (%#)", (text) => {
  expect(() => check(text)).toThrow(refused);
});

function sign(status: object) {
  const done = () => Promise.resolve();
  const kube = { delete: done, create: done, get: () => Promise.resolve({ status }) } as unknown as Kube;
  let now = 0;
  const clock = { now: () => (now += 40_000) } as Clock;
  return signCertificate({ kube, clock, signal: new AbortController().signal }, NODE, "a request");
}

test("a request that is denied, or never signed, is named", async () => {
  await expect(sign({ conditions: [{ type: "Denied", message: "not today" }] })).rejects.toMatchObject({
    reason: "CertificateNotIssued",
    message: expect.stringContaining("not today"),
  });
  await expect(sign({})).rejects.toMatchObject({ reason: "CertificateNotIssued" });
});
