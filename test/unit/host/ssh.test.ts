import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { Readable } from "node:stream";
import ssh2, { type AuthContext } from "ssh2";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { connectFault } from "../../../src/host/connect-faults.ts";
import type { OnHostKey } from "../../../src/host/connect.ts";
import type { Login } from "../../../src/host/login.ts";
import { SshShell } from "../../../src/host/shell.ts";
import { ecdsaKey, ed25519Key, faultOf, fingerprintOf, login, pkcs8, publicLine } from "./fixtures.ts";
import { standInPrograms } from "./stand-in-programs.ts";
import { inShell, standInSshServer } from "./stand-in-ssh-server.ts";

const [ed25519, ecdsa] = [ed25519Key(Buffer.alloc(32, 1)), ecdsaKey()];
const rsa = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
const stranger = fingerprintOf(ecdsaKey());

async function open(login: Login, onHostKey?: OnHostKey) {
  const shell = await SshShell.open(login, onHostKey);
  onTestFinished(() => shell.close());
  return shell;
}

describe("host keys", () => {
  test("the first one seen is handed over before any credential is sent", async () => {
    const server = await standInSshServer({ hostKeys: [ecdsa], authenticate: (each) => each.accept() });
    const seen: unknown[] = [];
    const credentials = { privateKey: pkcs8(ed25519) };
    await open(server.login({ credentials, pinnedKey: undefined }), (hop, key) =>
      seen.push([hop, key, server.attempts.length]),
    );
    expect(seen).toEqual([["host", fingerprintOf(ecdsa), 0]]);
  });

  test.each([{ pinnedKey: stranger }, { hostKeys: [stranger] }])("a changed one gets no credential", async (known) => {
    const server = await standInSshServer({ hostKeys: [ed25519, ecdsa, rsa] });
    const onHostKey = vi.fn();
    const fault = await faultOf(() => open(server.login(known), onHostKey));
    expect(fault.reason).toBe("HostKeyMismatch");
    expect(fault.message).toContain(stranger);
    expect(fault.message).toContain(fingerprintOf(ed25519));
    expect(server.attempts).toEqual([]);
    expect(onHostKey).not.toHaveBeenCalled();
  });

  test.each([{ password: "open sesame" }, { privateKey: pkcs8(ed25519), sudoPassword: "letmein" }])(
    "one that nobody has confirmed gets no password, and is not pinned (%#)",
    async (credentials) => {
      const server = await standInSshServer({ hostKeys: [ed25519, ecdsa] });
      const onHostKey = vi.fn();
      const fault = await faultOf(() => open(server.login({ credentials, pinnedKey: undefined }), onHostKey));
      expect([fault.reason, server.attempts, onHostKey.mock.calls]).toEqual(["HostKeyUnknown", [], []]);
      expect(fault.message).toContain(fingerprintOf(ed25519));
    },
  );

  test("a revoked one is not replaced by the host's next", async () => {
    const server = await standInSshServer({ hostKeys: [ed25519, ecdsa] });
    const credentials = { password: "open sesame", knownHosts: `@revoked * ${publicLine(ed25519)}` };
    expect((await faultOf(() => open(server.login({ credentials, pinnedKey: undefined })))).problem).toContain(
      "which is revoked",
    );
    expect(server.attempts).toEqual([]);
  });

  test("the fingerprint of any of a host's keys will do", async () => {
    const server = await standInSshServer({ hostKeys: [ed25519, ecdsa, rsa] });
    for (const key of [ed25519, ecdsa, rsa]) await open(server.login({ hostKeys: [fingerprintOf(key)] }));
    expect(server.attempts).toEqual(["password", "password", "password"]);
  });
});

describe("logging in", () => {
  test.each([
    ["ed25519", ed25519],
    ["ECDSA", ecdsa],
    ["RSA", rsa],
  ])("with an %s key", async (_name, key) => {
    const allowed = ssh2.utils.parseKey(publicLine(key)) as ssh2.ParsedKey;
    const signed = (context: AuthContext) =>
      context.method === "publickey" &&
      (!context.signature || allowed.verify(context.blob!, context.signature, context.hashAlgo) === true);
    const server = await standInSshServer({ authenticate: (each) => (signed(each) ? each.accept() : each.reject()) });
    expect((await open(server.login({ credentials: { privateKey: pkcs8(key) } }))).address).toBe("127.0.0.1");
  });

  test("a password answers a hidden prompt, and never a visible one", async () => {
    let answers: string[] = [];
    const prompts = [
      { prompt: "Name:", echo: true },
      { prompt: "Password:", echo: false },
    ];
    const server = await standInSshServer({
      authenticate(context) {
        if (context.method !== "keyboard-interactive") return context.reject();
        context.prompt(prompts, (given) => {
          answers = given;
          context.accept();
        });
      },
    });
    await open(server.login());
    expect(answers).toEqual(["", "open sesame"]);
  });

  test("refused credentials are named and not quoted", async () => {
    const server = await standInSshServer();
    const credentials = { privateKey: pkcs8(ed25519), password: "hunter2" };
    const fault = await faultOf(() => open(server.login({ credentials })));
    expect(fault.reason).toBe("AuthenticationFailed");
    expect(fault.message).toContain("the key and the password in the Secret alice/ssh");
    expect(fault.message).not.toContain("hunter2");
  });

  test("an empty Secret, no common algorithm and a closed port each have their reason", async () => {
    const server = await standInSshServer({ algorithms: { kex: ["diffie-hellman-group1-sha1"] } });
    expect((await faultOf(() => open(server.login({ credentials: {} })))).reason).toBe("SshSecretMissing");
    expect((await faultOf(() => open(server.login()))).reason).toBe("NoCommonAlgorithm");
    server.stop();
    expect((await faultOf(() => open(server.login()))).reason).toBe("ConnectionRefused");
  });
});

describe("a connection that fails", () => {
  test.each(["ENETUNREACH", "EADDRNOTAVAIL", "EAFNOSUPPORT"])("with %s is put down to IPv6 only for IPv6", (code) => {
    const faultFor = (address: string) => connectFault(login(), Object.assign(new Error(code), { code, address }));
    expect(faultFor("2001:db8::1").message).toMatch(/no IPv6 route to \[2001:db8::1\]:22.*ssh\.jump/);
    expect(faultFor("192.0.2.1").problem).toBe("No SSH server answers on nuc.example:22");
  });

  test("because the server turns it away is not called unanswered", async () => {
    const server = createServer((socket) => socket.resume().end("Not allowed at this time\r\n"));
    onTestFinished(() => void server.close());
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { address: host, port } = server.address() as AddressInfo;
    const fault = await faultOf(() => open(login({ host, port, allowedRanges: [`${host}/32`] })));
    expect(fault.message).toMatch(/closes it before the login.*PerSourcePenalties/);
  });
});

describe("a jump host", () => {
  async function twoHops() {
    const host = await standInSshServer({ hostKeys: [ed25519], exec: (channel) => channel.resume() });
    const jump = await standInSshServer({ hostKeys: [ecdsa], forwardTo: host.port });
    return { host, jump };
  }

  test("has its own key checked, and then the host's", async () => {
    const { host, jump } = await twoHops();
    const seen: string[][] = [];
    await open(host.login({ jump: jump.login() }), (...pair) => seen.push(pair));
    expect(seen).toEqual([
      ["jump", fingerprintOf(ecdsa)],
      ["host", fingerprintOf(ed25519)],
    ]);
  });

  test("with a changed key gets no credential, nor does a changed host behind it", async () => {
    const { host, jump } = await twoHops();
    const changed = { pinnedKey: stranger };
    expect((await faultOf(() => open(host.login({ jump: jump.login(changed) })))).reason).toBe("HostKeyMismatch");
    expect(jump.attempts).toEqual([]);
    expect((await faultOf(() => open(host.login({ ...changed, jump: jump.login() })))).reason).toBe("HostKeyMismatch");
    expect(host.attempts).toEqual([]);
  });

  test("that forbids forwarding is named as the cause", async () => {
    const jump = await standInSshServer();
    const fault = await faultOf(() => open(jump.login({ jump: jump.login() })));
    expect(fault.problem).toContain("The jump host does not allow forwarding");
  });

  // Less than the 15 s after which keepalives begin.
  test("that has gone silent does not keep a closed shell's commands open", { timeout: 12_000 }, async () => {
    const { host, jump } = await twoHops();
    const shell = await open(host.login({ jump: jump.login() }));
    const channel = (await shell.stream("cat", [])).resume();
    jump.freeze();
    shell.close();
    await once(channel, "close");
    expect(channel.readable).toBe(false);
  });
});

describe("a command", () => {
  const call = (shell: SshShell, options = {}) => shell.run("call-agent", ["agent", "report"], options);

  test("gives its own output and exit code, without the banner", async () => {
    const { env } = standInPrograms({ docker: "cat; echo trouble >&2; exit 3" });
    const server = await standInSshServer({ exec: inShell(env, "Welcome, with no newline") });
    const shell = await open(server.login());
    expect(await call(shell, { input: "tøken\n" })).toEqual({ code: 3, stdout: "tøken\n", stderr: "trouble\n" });
    expect((await call(shell, { input: Readable.from(["a", "b"]) })).stdout).toBe("ab");
  });

  test("that is refused because the last one still counts runs once, on the same connection", async () => {
    const { env } = standInPrograms({ docker: "cat" });
    const server = await standInSshServer({ exec: inShell(env), refusesSession: (request) => request % 2 === 0 });
    const shell = await open(server.login());
    for (const word of ["one", "two", "three"]) {
      expect((await call(shell, { input: Readable.from([word]) })).stdout).toBe(word);
    }
    expect(server.commands).toHaveLength(3);
  });

  test("on a server that opens no session names MaxSessions", async () => {
    const server = await standInSshServer({ refusesSession: () => true });
    const fault = await faultOf(async () => call(await open(server.login())));
    expect(fault.reason).toBe("HostCommandFailed");
    expect(fault.message).toMatch(/opens no session.*MaxSessions/);
  });

  test("that an expired password keeps from running says so", async () => {
    const server = await standInSshServer({
      exec(channel) {
        channel.stderr.write("WARNING: Your password has expired.\nPassword change required but no TTY available.\n");
        channel.exit(1);
        channel.end();
      },
    });
    expect((await faultOf(async () => call(await open(server.login())))).problem).toContain("has expired");
  });

  test.each([
    ["the first", 0, 60_000],
    ["a later one", 1, 8000],
  ])("that is not taken up is waited for, as %s", async (_which, earlier, patienceMs) => {
    const server = await standInSshServer({ exec: (channel) => channel.resume() });
    const shell = await open(server.login());
    if (earlier) await shell.stream("cat", []);
    server.freeze();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const fault = faultOf(() => call(shell));
    await vi.advanceTimersByTimeAsync(patienceMs - 1);
    expect(shell.closed).toBe(false);
    await vi.advanceTimersByTimeAsync(1);
    expect((await fault).reason).toBe("ConnectionLost");
  });

  test("that never ends is given up, with its connection", async () => {
    const shell = await open((await standInSshServer({ exec: () => undefined })).login());
    expect((await faultOf(() => call(shell, { timeoutMs: 20 }))).problem).toContain("did not end within");
    expect(shell.closed).toBe(true);
  });

  test("that prints too much is given up", async () => {
    const server = await standInSshServer({ exec: (channel) => channel.write(Buffer.alloc(1024 ** 2 + 1)) });
    const shell = await open(server.login());
    expect((await faultOf(() => call(shell))).problem).toContain("printed more than 1 MiB");
  });

  test("whose connection is cut is lost, and so is the next", async () => {
    const server = await standInSshServer({ exec: (channel) => channel.once("data", () => server.cut()) });
    const shell = await open(server.login());
    expect((await faultOf(() => call(shell))).reason).toBe("ConnectionLost");
    expect((await faultOf(() => call(shell))).reason).toBe("ConnectionLost");
  });

  test("ends with its pass, and with the failure of its input", async () => {
    const pass = new AbortController();
    const server = await standInSshServer({ exec: (channel) => channel.once("data", () => pass.abort("over")) });
    await expect(call(await open(server.login()), { signal: pass.signal })).rejects.toBe("over");
    const input = new Readable({ read: () => input.destroy(new Error("registry gone")) });
    await expect(call(await open(server.login()), { input })).rejects.toThrow("registry gone");
  });

  describe("through sudo", () => {
    const ASKS = `if [ "$1" = -n ]; then echo "sudo: a password is required" >&2; exit 1; fi
      read -r given; [ "$given" = letmein ] || { echo "sudo: 1 incorrect password attempt" >&2; exit 1; }
      shift 3; exec "$@"`;

    async function asUser(sudo: string, sudoPassword?: string) {
      const { env, takeCalls } = standInPrograms({ sudo, docker: "cat" });
      const server = await standInSshServer({ exec: inShell(env), authenticate: (context) => context.accept() });
      const credentials = { privateKey: pkcs8(ed25519), sudoPassword };
      return { server, takeCalls, shell: await open(server.login({ user: "ubuntu", credentials })) };
    }

    test("the password is on no command line, and is tried at once from then on", async () => {
      const { server, shell, takeCalls } = await asUser(ASKS, "letmein");
      expect((await call(shell, { input: "one" })).stdout).toBe("one");
      expect((await call(shell, { input: "two" })).stdout).toBe("two");
      expect(server.commands).toHaveLength(3);
      expect(JSON.stringify([server.commands, takeCalls()])).not.toContain("letmein");
    });

    test.each([
      [ASKS, undefined, "SudoNeedsPassword", "asks ubuntu for a password"],
      [
        'echo "sudo: interactive authentication is required" >&2; exit 1',
        undefined,
        "SudoNeedsPassword",
        "asks ubuntu",
      ],
      [ASKS, "wrong", "SudoNeedsPassword", "refuses the password"],
      ['echo "ubuntu is not in the sudoers file." >&2; exit 1', "letmein", "SudoUnavailable", "sudoers"],
    ])("refusal %# is explained", async (sudo, password, reason, words) => {
      const { shell } = await asUser(sudo, password);
      expect(await faultOf(() => call(shell))).toMatchObject({ reason, problem: expect.stringContaining(words) });
    });
  });
});
