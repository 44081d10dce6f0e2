import { createHash, createPublicKey, generateKeyPairSync, verify, type KeyObject } from "node:crypto";
import { describe, expect, test } from "vitest";
import { readCredentials } from "../../../src/host/login.ts";
import { parsePrivateKey } from "../../../src/host/private-key.ts";
import { ecdsaKey, ed25519Key, faultOf, openSsh, pkcs8, publicLine } from "./fixtures.ts";

const ed25519 = ed25519Key(Buffer.alloc(32, 1));
const rsa = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
const ecdsa = ecdsaKey();
const passphrase = "pässwörd with spaces";
const pem = (key: KeyObject, type: "pkcs1" | "sec1" | "pkcs8", locked = false) =>
  key.export({ type, format: "pem", ...(locked && { cipher: "aes-128-cbc", passphrase }) }).toString();
const lockedOpenSsh = openSsh(ed25519, passphrase);
const lockedPkcs8 = pem(ed25519, "pkcs8", true);

function expectToBe(saved: string, key: KeyObject, given?: string) {
  const parsed = parsePrivateKey(saved, given, "the Secret");
  const message = Buffer.from("challenge");
  const hash = key.asymmetricKeyType === "ed25519" ? undefined : "sha256";
  expect(parsed.getPublicSSH().toString("base64")).toBe(publicLine(key).split(" ")[1]);
  expect(verify(hash, message, createPublicKey(key), parsed.sign(message, hash))).toBe(true);
}

/** The same file, with other bytes inside its armour. */
function edited(saved: string, edit: (bytes: Buffer) => Buffer) {
  const [first, ...rest] = saved.trim().split("\n");
  const last = rest.pop();
  return [first, edit(Buffer.from(rest.join(""), "base64")).toString("base64"), last].join("\n");
}
const replacing = (from: string, to: string) => (bytes: Buffer) =>
  Buffer.from(bytes.toString("latin1").replaceAll(from, to), "latin1");

describe("a key that can work", () => {
  const [p384, p521] = [ecdsaKey("P-384"), ecdsaKey("P-521")];
  const forms: [string, string, KeyObject][] = [
    ["ed25519, OpenSSH", openSsh(ed25519), ed25519],
    ["ed25519, PKCS#8", pkcs8(ed25519), ed25519],
    ["RSA, OpenSSH", openSsh(rsa), rsa],
    ["RSA, PEM", pem(rsa, "pkcs1"), rsa],
    ["RSA, PKCS#8", pkcs8(rsa), rsa],
    ["P-256, OpenSSH", openSsh(ecdsa), ecdsa],
    ["P-256, PEM", pem(ecdsa, "sec1"), ecdsa],
    ["P-384, PKCS#8", pkcs8(p384), p384],
    ["P-521, PEM", pem(p521, "sec1"), p521],
  ];

  test.each(forms)("%s is read however it was saved", (_name, saved, key) => {
    for (const untidy of [
      saved,
      saved.trim(),
      saved.replaceAll("\n", "\r\n"),
      saved.replaceAll("\n", "\r"),
      `\uFEFF${saved}`,
      `\n\n${saved.replace(/^/gm, "    ").replaceAll("\n", " \n")}`,
      `Bag Attributes\n  friendlyName: laptop\n${saved}`,
      `${publicLine(key)}\n${saved}`,
      `${saved}\n${publicLine(key)}\n`,
    ]) {
      expectToBe(untidy, key);
    }
    expectToBe(saved, key, "a passphrase that it does not need");
  });

  test.each([
    ["OpenSSH", lockedOpenSsh, ed25519],
    ["PKCS#8", lockedPkcs8, ed25519],
    ["RSA PEM", pem(rsa, "pkcs1", true), rsa],
    ["ECDSA PEM", pem(ecdsa, "sec1", true), ecdsa],
  ])("%s opens with its passphrase, and says when that is missing or wrong", async (_name, saved, key) => {
    expectToBe(saved.replaceAll("\n", "\r\n"), key, passphrase);
    expect((await faultOf(() => parsePrivateKey(saved, undefined, "S"))).problem).toContain("has a passphrase");
    expect((await faultOf(() => parsePrivateKey(saved, "wrong", "S"))).problem).toContain("does not open");
  });

  test("is unlocked only once", () => {
    expect(parsePrivateKey(lockedPkcs8, passphrase, "A")).toBe(parsePrivateKey(lockedPkcs8, passphrase, "B"));
  });

  test("ed25519 keys keep their leading zeros, in either half", () => {
    const numbered = (number: number) => ed25519Key(createHash("sha256").update(String(number)).digest());
    const zeroPublic = [248, 351, 441, 615].map(numbered);
    const zeroPrivate = [1, 2, 31, 32].map((zeros) => ed25519Key(Buffer.alloc(32, 0x81).fill(0, 0, zeros)));
    const others = Array.from({ length: 60 }, (_, number) => numbered(number));
    for (const key of zeroPublic) expect(Buffer.from(key.export({ format: "jwk" }).x!, "base64url")[0]).toBe(0);
    for (const key of [...zeroPublic, ...zeroPrivate, ...others]) {
      const parsed = parsePrivateKey(pkcs8(key), undefined, "S");
      expect(parsed.getPublicSSH().subarray(-32).toString("base64url")).toBe(key.export({ format: "jwk" }).x);
      expect(verify(null, Buffer.from("m"), createPublicKey(key), parsed.sign("m"))).toBe(true);
    }
  });
});

describe("a key that cannot work", () => {
  const dsa = generateKeyPairSync("dsa", { modulusLength: 1024, divisorLength: 160 }).privateKey;
  const [sixteenRounds, defaultIterations] = ["\0\0\0\x10\0\0\0\x01", "\x02\x02\x08\x00"];

  test.each([
    ["a .pub file", publicLine(ed25519), "is a public key"],
    ["a public PEM", createPublicKey(rsa).export({ type: "spki", format: "pem" }).toString(), "is a public key"],
    ["an RFC 4716 key", "---- BEGIN SSH2 PUBLIC KEY ----\nAAAA\n", "is a public key"],
    ["a PuTTY file", "PuTTY-User-Key-File-3: ssh-ed25519\r\nEncryption: none\r\n", "puttygen"],
    ["a hardware key", edited(openSsh(ed25519), replacing("ssh-ed25519", "sk-ssh-ed25519@openssh.com")), "hardware"],
    ["DSA in PKCS#8", pkcs8(dsa), "is not an ed25519, RSA"],
    ["DSA in OpenSSH's form", openSsh(dsa), "is not an ed25519, RSA"],
    ["Ed448", pkcs8(generateKeyPairSync("ed448").privateKey), "is not an ed25519, RSA"],
    ["secp256k1", pkcs8(ecdsaKey("secp256k1")), "is not an ed25519, RSA"],
    ["base64 twice", Buffer.from(openSsh(ed25519)).toString("base64"), "once too often"],
    ["UTF-16", Buffer.from(`\uFEFF${openSsh(ed25519)}`, "utf16le").toString(), "UTF-16"],
    ["one line", openSsh(ed25519).replaceAll("\n", " "), "with its line breaks"],
    ["a locked key cut short", lockedOpenSsh.slice(0, 300), "is not a whole"],
    ["a key with lines missing", edited(openSsh(rsa), (bytes) => bytes.subarray(0, 600)), "is not a whole"],
    ["a path", "~/.ssh/id_ed25519", "is not a whole"],
    ["blanks", `a${" ".repeat(65_000)}b`, "is not a whole"],
    ["a huge file", "A".repeat(70_000), "64 KiB"],
    ["endless bcrypt", edited(lockedOpenSsh, replacing(sixteenRounds, "\x7f\0\0\0\0\0\0\x01")), "256 rounds"],
    ["endless PBKDF2", edited(lockedPkcs8, replacing(defaultIterations, "\x02\x04\x7f\0\0\0")), "million rounds"],
  ])("%s is named, and not quoted", async (_name, saved, words) => {
    const fault = await faultOf(() => parsePrivateKey(saved, passphrase, "the Secret a/b"));
    expect(fault.reason).toBe("SshKeyUnusable");
    expect(fault.message).toContain(words);
    expect(fault.message).toContain("the Secret a/b");
    expect(fault.message).not.toMatch(/[A-Za-z0-9+/]{24}/);
  });
});

test.each([
  ["secret\n", "secret"],
  ["\uFEFFsecret\r\n\r\n", "secret"],
  [" spaces count ", " spaces count "],
  ["\n", undefined],
])("the password saved as %j is %j", (saved, meant) => {
  expect(readCredentials(() => saved)).toMatchObject({ password: meant, passphrase: meant, sudoPassword: meant });
});
