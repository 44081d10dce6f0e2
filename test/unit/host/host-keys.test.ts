import { createHmac } from "node:crypto";
import { describe, expect, test } from "vitest";
import { hostKeyFault } from "../../../src/host/connect-faults.ts";
import { hostKeyRule, knownKeys } from "../../../src/host/host-keys.ts";
import { ecdsaKey, ed25519Key, faultOf, fingerprintOf, login, publicLine } from "./fixtures.ts";

const [key, otherKey] = [ed25519Key(Buffer.alloc(32, 1)), ecdsaKey()];
const [line, otherLine] = [publicLine(key), publicLine(otherKey)];
const [print, otherPrint] = [fingerprintOf(key), fingerprintOf(otherKey)];

function hashed(name: string) {
  const salt = Buffer.alloc(20, 9);
  return `|1|${salt.toString("base64")}|${createHmac("sha1", salt).update(name).digest("base64")}`;
}

describe("known_hosts", () => {
  test.each([
    ["nuc.example", 22, true],
    ["other,NUC.example,192.0.2.1", 22, true],
    ["*.example", 22, true],
    ["n?c.*", 22, true],
    ["*e", 22, true],
    ["[nuc.example]:2222", 2222, true],
    [hashed("nuc.example"), 22, true],
    [hashed("[nuc.example]:2222"), 2222, true],
    ["nuc.example", 2222, false],
    ["nuc.example.org", 22, false],
    ["nuc", 22, false],
    ["uc.example", 22, false],
    ["*.example,!nuc.*", 22, false],
    ["# nuc.example", 22, false],
    ["@cert-authority nuc.example", 22, false],
    [hashed("other.example"), 22, false],
    [`${"*e".repeat(500)}x`, 22, false],
  ])("line %#, for port %i", (hosts, port, holds) => {
    const file = `\uFEFF# saved on Windows\r\n\r\nelsewhere ${otherLine}\r\n${hosts} ${line}\r\n`;
    expect(knownKeys(file, "Nuc.example", port).trusted).toEqual(holds ? [print] : []);
  });

  test("is read whatever ends its lines", () => {
    for (const end of ["\n", "\r\n", "\r"]) {
      const file = ["# hosts", `elsewhere ${otherLine}`, `nuc.example ${line}`].join(end);
      expect(knownKeys(file, "nuc.example", 22).trusted).toEqual([print]);
    }
  });

  test("saved as UTF-16 is refused, and does not leave the host's key unchecked", async () => {
    const knownHosts = Buffer.from(`\uFEFFnuc.example ${line}\r\n`, "utf16le").toString();
    const fault = await faultOf(() => hostKeyRule(login({ credentials: { knownHosts } })));
    expect(fault).toMatchObject({ reason: "HostKeyInvalid", remedy: "save it as UTF-8" });
  });

  test("with only an authority for the host, the first key is not trusted", async () => {
    const credentials = { knownHosts: `@cert-authority *.example ${otherLine}` };
    expect(await faultOf(() => hostKeyRule(login({ credentials })))).toMatchObject({ reason: "HostKeyUnknown" });
    expect(hostKeyRule(login({ credentials, hostKeys: [print] })).expected).toEqual([print]);
    expect(hostKeyRule(login({ credentials, host: "nuc.lan" })).expected).toEqual([]);
  });

  test("a revoked key is refused even where it is listed, and the fault says so", () => {
    const hop = login({ hostKeys: [print], credentials: { knownHosts: `@revoked * ${line}` } });
    const rule = hostKeyRule(hop);
    expect([rule.accepts(print), rule.accepts(otherPrint)]).toEqual([false, false]);
    expect(hostKeyFault(hop, rule.expected, print).problem).toContain("which is revoked");
  });
});

describe("hostKeys", () => {
  test.each([
    ["a fingerprint", print],
    ["a padded fingerprint", `${print}=`],
    ["a line of ssh-keygen -l", `256 ${print} root@nuc (ED25519)`],
    ["a .pub file", `${line}\n`],
    ["a line of ssh-keyscan", `ssh-gateway ${line}`],
  ])("takes %s", (_name, entry) => {
    const rule = hostKeyRule(login({ hostKeys: [entry] }));
    expect([rule.accepts(print), rule.accepts(otherPrint)]).toEqual([true, false]);
  });

  test("takes all that ssh-keyscan printed as one entry", () => {
    const entry = `# nuc:22 SSH-2.0-OpenSSH_9.9\nnuc ${otherLine}\n# nuc:22 SSH-2.0-OpenSSH_9.9\nnuc ${line}\n`;
    expect(hostKeyRule(login({ hostKeys: [entry] })).expected).toEqual([otherPrint, print]);
  });

  test.each(["", "MD5:16:27:ac:a5", print.slice(0, 30), `# ${line}`])("refuses %j", async (entry) => {
    const fault = await faultOf(() => hostKeyRule(login({ hostKeys: [print, entry] })));
    expect(fault).toMatchObject({ reason: "HostKeyInvalid", problem: expect.stringContaining("hostKeys[1]") });
  });

  test("a pin counts only while the user lists nothing", () => {
    const pinned = { pinnedKey: print };
    expect(hostKeyRule(login()).accepts(otherPrint)).toBe(true);
    expect(hostKeyRule(login(pinned)).accepts(otherPrint)).toBe(false);
    expect(hostKeyRule(login({ ...pinned, hostKeys: [otherPrint] })).expected).toEqual([otherPrint]);
    const credentials = { knownHosts: `nuc.example ${otherLine}` };
    expect(hostKeyRule(login({ ...pinned, credentials })).expected).toEqual([otherPrint]);
  });
});
