import { readdirSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createArguments, hostNames } from "../../../src/host/container.ts";
import { configDigest } from "../../../src/api/agent.ts";
import { Host } from "../../../src/host/host.ts";
import { commandLine, OUTPUT_MARK, preamble, scriptOutput } from "../../../src/host/script-call.ts";
import type { ScriptName } from "../../../src/host/shell.ts";
import { agentReport, containerSpec, faultOf } from "./fixtures.ts";
import { standInPrograms } from "./stand-in-programs.ts";

// A user's text reaches a host in these ways only: the node's name and mounts and the agent image as arguments, sudo's
// password and the ProviderConfig's sources on standard input. The host, the user and the login's password stay in the
// SSH protocol, limits and ports are numbers by then, and labels and taints go to the API server.
// Whatever became shell would leave a file named `escaped` in the test's own folder.
const PIECES = [
  ...["$(:>escaped)", "`:>escaped`", "; :>escaped;", "'; :>escaped; '", '"; :>escaped; "', "\n:>escaped\n"],
  ...["'", '"', "\\", "\\n", "\r", "\t", " ", "*", "~", "#", "&", "|", "!", "%s", "$HOME", "${", "--help", "é😀"],
  ...[",", ",readonly=false", '","source=/', `\n${OUTPUT_MARK} Oj5lc2NhcGVk\n`],
];
const hostile = fc
  .array(fc.oneof({ arbitrary: fc.constantFrom(...PIECES), weight: 3 }, fc.string()), { minLength: 1, maxLength: 6 })
  .map((pieces) => pieces.join(""));
const runs = (numRuns: number) => ({ seed: 6, numRuns });

function recordingHost() {
  const programs = standInPrograms({
    flock: "",
    docker: `case $1 in
      create) echo new ;;
      exec) if [ "$2" = --interactive ]; then cat >input; echo '${JSON.stringify(agentReport)}'; fi ;;
      image) [ "$3" = --format ] ;;
      esac`,
  });
  const dockerCalls = () => {
    expect(readdirSync(programs.folder)).not.toContain("escaped");
    return programs.takeCalls().flatMap(([program, ...args]) => (program === "docker" ? [args] : []));
  };
  return { ...programs, dockerCalls };
}

const csvFields = (line: string) => {
  expect(line).toMatch(/^"([^"]|"")*"(,"([^"]|"")*")*$/);
  return [...line.matchAll(/"((?:[^"]|"")*)"/g)].map(([, field]) => field!.replaceAll('""', '"'));
};

test("arguments and input reach a script as they are, past a password that sudo did not ask for", () => {
  const { sh } = standInPrograms({});
  const password = hostile.filter((text) => !text.includes("\n"));
  fc.assert(
    fc.property(fc.array(hostile, { minLength: 1 }), hostile, password, (args, input, unasked) => {
      const { stdout } = sh(commandLine("none"), preamble(`printf '%s\\000' "$@"; cat`, args, unasked) + input);
      expect(scriptOutput(stdout)?.split("\0")).toEqual([...args, input]);
    }),
    runs(30),
  );
});

test("sudo gets its password as it is, and the script gets none of it", () => {
  const { sh, read } = standInPrograms({ sudo: `IFS= read -r given; printf %s "$given" >given; shift 3; exec "$@"` });
  const password = hostile.filter((text) => !text.includes("\n"));
  fc.assert(
    fc.property(password, hostile, (given, input) => {
      const { stdout } = sh(commandLine("sudo-with-password"), preamble("cat", [], given) + input);
      expect([read("given"), scriptOutput(stdout)]).toEqual([given, input]);
    }),
    runs(15),
  );
});

test("a node's name stays text where it is looked for, mended, removed and wiped", async () => {
  const { shell, dockerCalls } = recordingHost();
  await fc.assert(
    fc.asyncProperty(hostile, async (name) => {
      const { label, container } = hostNames(name, "c1");
      const expectations: [ScriptName, string[], string][] = [
        ["inspect", [label, "survey"], `label=${label}`],
        ["repair-agent", [container, "--cpus=1"], container],
        ["remove-agent", [label, "Retain"], `label=${label}`],
        ["wipe", [label], `label=${label}`],
      ];
      for (const [script, args, argument] of expectations) {
        await shell.run(script, args);
        expect(dockerCalls().flat(), script).toContain(argument);
      }
    }),
    runs(10),
  );
});

test("names, the image and mounts reach `docker create` as text", async () => {
  const { shell, dockerCalls } = recordingHost();
  const mount = fc.record({ hostPath: hostile, mountPath: hostile, readOnly: fc.boolean() });
  await fc.assert(
    fc.asyncProperty(hostile, hostile, fc.array(mount, { minLength: 1, maxLength: 3 }), async (name, image, mounts) => {
      const spec = containerSpec({ names: hostNames(name, "c1"), hostname: name, image, mounts });
      await new Host(shell, spec.names).replaceAgent(spec);
      const calls = dockerCalls();
      expect(calls).toContainEqual(["volume", "create", "--label", spec.names.label, spec.names.dataVolume]);
      expect(calls).toContainEqual(["rename", "new", spec.names.container]);
      const created = calls.find(([verb]) => verb === "create")!;
      expect(created).toEqual(["create", ...createArguments(spec)]);
      const options = created.filter((each) => each.startsWith('--mount="type=bind"')).slice(-mounts.length);
      expect(options.map((each) => csvFields(each.slice("--mount=".length)))).toEqual(
        mounts.map(({ hostPath, mountPath, readOnly }) =>
          ["type=bind", `source=${hostPath}`, `target=${mountPath}`, readOnly && "readonly"].filter(Boolean),
        ),
      );
    }),
    runs(15),
  );
});

test("an image reference is never an option", async () => {
  const { shell, dockerCalls } = recordingHost();
  await fc.assert(
    fc.asyncProperty(hostile, async (reference) => {
      await new Host(shell, containerSpec().names).loadImage("agent:1", reference);
      const calls = dockerCalls();
      expect(calls).toContainEqual(["pull", "--quiet", "--", reference]);
      expect(calls).toContainEqual(["tag", "--", reference, "agent:1"]);
    }),
    runs(15),
  );
});

test("the token and the configuration travel only on standard input", async () => {
  const { shell, dockerCalls, read } = recordingHost();
  await fc.assert(
    fc.asyncProperty(hostile, hostile, async (name, content) => {
      const names = hostNames(name, "c1");
      const host = new Host(shell, names);
      const exec = ["exec", "--interactive", names.container, "devenv-ctl"];
      await host.register(content);
      expect([read("input"), dockerCalls()]).toEqual([content, [[...exec, "register"]]]);
      await host.configure(content);
      expect([read("input"), dockerCalls()]).toEqual([content, [[...exec, "configure", configDigest(content)]]]);
    }),
    runs(10),
  );
});

test("a script that was cut short does not run at all", () => {
  const { sh } = standInPrograms({});
  const whole = preamble(`echo first\n${"# filler\n".repeat(20)}echo last`, []);
  expect(scriptOutput(sh(commandLine("none"), whole).stdout)).toBe("first\nlast\n");
  for (const missing of [1, 41, whole.length]) {
    expect(sh(commandLine("none"), whole.slice(0, -missing))).toMatchObject({ code: 1, stdout: "" });
  }
});

test("what cannot travel as text is refused", async () => {
  expect((await faultOf(() => preamble("", ["/srv\0"]))).problem).toContain("NUL");
  for (const password of ["two\nlines", ` ${OUTPUT_MARK} Oj5lc2NhcGVk`]) {
    expect((await faultOf(() => preamble("", [], password))).reason).toBe("SudoNeedsPassword");
  }
});
