import { createHash, createPrivateKey, type KeyObject } from "node:crypto";
import ssh2, { type ParsedKey } from "ssh2";
import sshpk from "sshpk";
import { Fault } from "../api/fault.ts";

const MAX_KEY_CHARACTERS = 64 * 1024;
// Key derivation blocks the event loop for as many rounds as the key file asks, which would stall every other host.
const MAX_ROUNDS = { bcrypt: 256, pkcs8: 2_000_000 };
const REMEMBERED_KEYS = 256;

const MAKE_ONE = "make one for this purpose with `ssh-keygen -t ed25519`";
const NOT_WHOLE = ["is not a whole private key", "store an OpenSSH, PEM or PKCS#8 key, with its line breaks"] as const;
const OTHER_TYPE = ["is not an ed25519, RSA or NIST ECDSA key", MAKE_ONE] as const;

type Refusal = readonly [problem: string, remedy: string];

const MISTAKES: readonly (readonly [RegExp, ...Refusal])[] = [
  [/^PuTTY-User-Key-File/, "is a PuTTY file", "convert it with `puttygen key.ppk -O private-openssh -o key`"],
  [
    /^(ssh-|ecdsa-|sk-)|^-+ ?BEGIN (\w+ )?PUBLIC KEY/,
    "is a public key",
    "store the private key: the file without .pub",
  ],
  [/^LS0tLS1CRUdJTi/, "is encoded in base64 once too often", "store the file itself, with `--from-file`"],
  [/-\0-\0/, "was saved as UTF-16", "save it as UTF-8"],
];

/** ssh2 reads no PKCS#8, so whatever Node can read is handed over in a form that ssh2 knows. */
function forSsh2(key: KeyObject): string {
  if (key.asymmetricKeyType === "rsa") return key.export({ type: "pkcs1", format: "pem" }).toString();
  if (key.asymmetricKeyType === "ec") return key.export({ type: "sec1", format: "pem" }).toString();
  if (key.asymmetricKeyType !== "ed25519") return "";
  const { x = "", d = "" } = key.export({ format: "jwk" });
  const parts = [
    { name: "A" as const, data: Buffer.from(x, "base64url") },
    { name: "k" as const, data: Buffer.from(d, "base64url") },
  ];
  return new sshpk.PrivateKey({ type: "ed25519", parts }).toString("openssh");
}

/** In an OpenSSH key, the KDF's name is followed by the length of its options, the salt, and the rounds. */
function bcryptRounds(file: Buffer): number {
  const salt = file.indexOf("bcrypt") + "bcrypt".length + 4;
  return file.readUInt32BE(salt + 4 + file.readUInt32BE(salt));
}

/** Every scheme of PKCS#8 has its cost as the first INTEGER of the DER. */
function pkcs8Rounds(der: Buffer): number {
  const [INTEGER, SEQUENCE] = [0x02, 0x30];
  for (let at = 0; ;) {
    const [tag, head] = [der.readUInt8(at), der.readUInt8(at + 1)];
    const start = at + 2 + Math.max(head - 0x80, 0);
    const length = head < 0x80 ? head : der.readUIntBE(at + 2, head - 0x80);
    if (tag === INTEGER) return der.readUIntBE(start, length);
    at = tag === SEQUENCE ? start : start + length;
  }
}

function read(saved: string, passphrase: string | undefined): ParsedKey | Refusal {
  if (saved.length > MAX_KEY_CHARACTERS) return ["is larger than 64 KiB", "store only the private key's file"];
  const lines = saved.split(/\r\n?|\n/).map((line) => line.trim());
  const text = lines.join("\n").trim();
  const [block, kind, body = ""] =
    /^-----BEGIN (\w+ |)PRIVATE KEY-----\n(.*?)\n-----END \1PRIVATE KEY-----/ms.exec(text) ?? [];
  if (!block) {
    const mistake = MISTAKES.find(([pattern]) => pattern.test(text));
    return mistake ? [mistake[1], mistake[2]] : NOT_WHOLE;
  }

  const binary = Buffer.from(body, "base64");
  const openSsh = kind === "OPENSSH ";
  if (openSsh && (binary.includes("sk-ssh-ed25519@") || binary.includes("sk-ecdsa-sha2-"))) {
    return ["lives on a hardware token", MAKE_ONE];
  }
  const encrypted = openSsh ? binary.subarray(0, 64).includes("bcrypt") : block.includes("ENCRYPTED");
  if (encrypted && !passphrase) return ["has a passphrase", "add it to the Secret as `passphrase`"];

  try {
    if (encrypted && openSsh && bcryptRounds(binary) > MAX_ROUNDS.bcrypt) {
      return ["takes more than 256 rounds to unlock", "lock a copy with `ssh-keygen -p -a 100 -f COPY`"];
    }
    if (kind === "ENCRYPTED " && pkcs8Rounds(binary) > MAX_ROUNDS.pkcs8) {
      return ["takes more than two million rounds to unlock", "lock a copy with `ssh-keygen -p -f COPY`"];
    }
    const key = openSsh
      ? ssh2.utils.parseKey(block, passphrase)
      : ssh2.utils.parseKey(forSsh2(createPrivateKey({ key: `${block}\n`, passphrase })));
    if (!(key instanceof Error)) return key.type === "ssh-dss" ? OTHER_TYPE : key;
    if (!openSsh) return OTHER_TYPE;
  } catch {
    // The libraries' errors name no remedy, so one of the messages below replaces them.
  }
  return encrypted ? ["does not open with that passphrase", "correct `passphrase` in the Secret"] : NOT_WHOLE;
}

/** A cache, so that a host that is down and dialled every few seconds does not have its key decrypted each time. */
const remembered = new Map<string, ParsedKey | Refusal>();

/** `source` names the key in messages. No message quotes the key. */
export function parsePrivateKey(saved: string, passphrase: string | undefined, source: string): ParsedKey {
  const id = createHash("sha256")
    .update(JSON.stringify([saved, passphrase]))
    .digest("hex");
  const result = remembered.get(id) ?? read(saved, passphrase);
  if (remembered.size >= REMEMBERED_KEYS) remembered.clear();
  remembered.set(id, result);
  if ("type" in result) return result;
  throw new Fault({ reason: "SshKeyUnusable", problem: `The key in ${source} ${result[0]}`, remedy: result[1] });
}
