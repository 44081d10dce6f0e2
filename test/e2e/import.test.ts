// `import` with real Compose. One project gives the same answers under `docker compose up` and as a Claim on a host.
import { cp, mkdir, mkdtemp, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { eventually } from "../lab/index.ts";
import { writeFiles } from "../lab/paths.ts";
import { claimBecomes, isReady, kubectl, lab, list, useNamespaceAndHosts } from "./support/cluster.ts";
import { devenv } from "./support/install.ts";
import { COMPOSE_SETTINGS, copyToDocker } from "./support/shop.ts";
import type { Pod } from "./support/workloads.ts";

const [NAMESPACE, HOST] = ["imported", "import-1"];
const [PASSWORD, TOKEN] = ["s3cr3t-of-db", `t0ken "$(HOME)" $$ x`];
useNamespaceAndHosts(NAMESPACE, [HOST]);

const scratch = await mkdtemp(join(tmpdir(), "devenv-import-"));
const shop = join(scratch, "shop");
beforeAll(async () => {
  await cp(join(import.meta.dirname, "shop"), shop, { recursive: true });
  await writeFile(join(shop, ".env"), `DB_PASSWORD=${PASSWORD}\nTOKEN='${TOKEN}'\n`);
});
afterAll(() => rm(scratch, { recursive: true }));

const inShop = (...command: string[]) => lab.exec(command, { cwd: shop, env: COMPOSE_SETTINGS });

const QUESTIONS: [service: string, script: string, answer: string][] = [
  ["worker", "wget -qO- http://api:8080", "Hello from the image"],
  ["worker", "wget -qO- http://api:9090", "Hello from the image"],
  ["worker", "readlink /proc/1/fd/0 | cut -d/ -f3", "pts"],
  ["worker", "nc -w 1 shop-database 5432 </dev/null && echo open", "open"],
  ["api", "cat /tmp/args", `$(GREETING)\na$$b\n--token=${TOKEN}`],
  ["api", 'echo "$GREETING"; echo "$TOKEN"', `costs $(5) or $$6\n${TOKEN}`],
  ["api", "cat /run/secrets/token", TOKEN],
  ["api", "cat /etc/shop/shop.conf; /etc/shop/nested/check.sh", "currency = EUR\nit runs"],
  ["api", "cat /uploads/note", "from-worker"],
  ["db", `psql postgres://postgres:${PASSWORD}@db/postgres -Atc 'table orders'`, "teapot"],
];

async function answersAll(exec: (service: string) => string[]) {
  for (const [service, script, answer] of QUESTIONS) {
    expect((await inShop(...exec(service), "sh", "-c", script)).stdout, script).toBe(answer);
  }
}

test("the project under Compose", async () => {
  await copyToDocker(shop);
  onTestFinished(async () => void (await inShop("docker-compose", "down", "--volumes")));
  await inShop("docker-compose", "up", "--detach", "--build");
  await eventually("the worker's note", () => inShop("docker-compose", "exec", "api", "cat", "/uploads/note"));
  await answersAll((service) => ["docker-compose", "exec", "--no-tty", service]);
});

test(
  "the project as a Claim on a host, with no value of .env in the Claim or in any output",
  { tags: "long" },
  async () => {
    const imported = await inShop(...devenv, "import", "-o", "devenv.yaml");
    const printed = await inShop(...devenv, "import");
    const rendered = await inShop(...devenv, "render", "devenv.yaml");
    const claim = await readFile(join(shop, "devenv.yaml"), "utf8");
    expect(printed.stdout).toBe(claim.trimEnd());
    expect([claim, imported.stdout, imported.stderr, printed.stderr, rendered.stdout].join()).not.toMatch(
      /s3cr3t|t0ken/,
    );
    expect((await stat(join(shop, "devenv.secrets.yaml"))).mode & 0o777).toBe(0o600);
    expect(
      parse(claim)
        .spec.workloads.map(({ name }: { name: string }) => name)
        .join(),
    ).toBe("worker,api,migrate,db");

    const place = ["-n", NAMESPACE];
    const add = ["node", "add", "nuc", "--env=imported", `--host=root@${HOST}`, "--scopes=workloads,data"];
    await inShop(...devenv, ...add, "--secret=lab-ssh", "--ssh-config=none", ...place);
    await inShop("docker-compose", "build");
    onTestFinished(async () => void (await inShop("docker", "rmi", "imported-api")));
    await inShop(...devenv, "load", "imported-api", ...place);
    await inShop("kubectl", "apply", "--server-side", "-f", "devenv.secrets.yaml", "-f", "devenv.yaml", ...place);
    await claimBecomes(NAMESPACE, "imported", "runs them", (now) => isReady(now) && now.status?.workloads?.length);

    await answersAll((service) => ["kubectl", "exec", ...place, `deployment/${service}`, "-c", service, "--"]);
    const nodes = (await list<Pod>("pods", ...place)).map(({ spec }) => spec.nodeName);
    expect(new Set(nodes)).toEqual(new Set([`nuc.imported.${NAMESPACE}`]));
    expect(await kubectl("get", "jobs", ...place, "--output=jsonpath={..succeeded}")).toBe("1");

    const stop = new AbortController();
    const forwarding = lab.exec([...devenv, "forward", ...place], { cancelSignal: stop.signal, reject: false });
    const page = eventually("the forwarded port", () => lab.exec(["curl", "-sf", "http://127.0.0.1:18080"]));
    expect((await page.finally(() => stop.abort())).stdout).toBe("Hello from the image");
    await forwarding;
    await inShop(...devenv, "down", "--volumes", "--yes", ...place);
    expect(await list("persistentvolumeclaims", ...place)).toEqual([]);
  },
);

describe("the command", () => {
  async function importOf(files: Record<string, string>, ...args: string[]) {
    const cwd = await mkdtemp(join(scratch, "project-"));
    await writeFiles(cwd, files);
    const { stdout, stderr, exitCode } = await lab.exec([...devenv, "import", ...args], { cwd, reject: false });
    return { stdout, stderr, exitCode, cwd, files: await readdir(cwd) };
  }
  const web = "services: {web: {image: web:1, env_file: a.env}}";

  test("reads overrides, include, extends and profiles, beside an Overlock file", async () => {
    const { stdout, stderr } = await importOf(
      {
        "compose.yaml": `include: [more.yaml]
services:
  web: {extends: {file: base.yaml, service: base}}
  tools: {image: tools, profiles: [tools]}
  debug: {image: debug, profiles: [debug]}`,
        "compose.override.yaml": "services: {web: {environment: [MODE=dev, 'KEY=${KEY}']}}",
        "base.yaml": "services: {base: {image: web:1}}",
        "more.yaml": "services: {cache: {image: cache}}",
        ".env": "KEY=s3cr3t",
        "overlock.yaml": "name: both\nnodes: [{name: nuc, host: nuc.example}]",
      },
      "--profile=tools",
    );
    expect(parse(stdout)).toMatchObject({
      metadata: { name: "both" },
      spec: {
        nodes: [{ host: "nuc.example" }],
        workloads: [{ image: "web:1", env: [{ name: "MODE", value: "dev" }] }, { name: "tools" }, { name: "cache" }],
      },
    });
    expect(stderr).toContain("debug: left out. To include it, pass --profile debug.");
    expect(stdout + stderr).not.toContain("s3cr3t");
  });

  test("shows no variable that is only passed through, from .env, an included project's or the shell", async () => {
    const cwd = await mkdtemp(join(scratch, "project-"));
    await writeFiles(cwd, {
      "compose.yaml": `include: [more/compose.yaml]
services:
  list: {image: a, environment: [A, SHELLS, MODE=dev, GOMEMLIMIT=1GiB], env_file: a.env}
  map: {build: {context: ., args: [B]}, environment: {A: }}`,
      "more/compose.yaml": "services: {more: {image: a, environment: [C]}}",
      ...{ ".env": "A=s3cr3t\nB=s3cr3t", "more/.env": "C=s3cr3t", "a.env": "D=s3cr3t" },
    });
    const { stdout, stderr } = await lab.exec([...devenv, "import"], { cwd, env: { SHELLS: "s3cr3t" } });
    expect(stdout + stderr).not.toContain("s3cr3t");
    expect(stdout).toContain("{name: MODE, value: dev}");
    expect(stderr).toContain("Secrets map-build, list-env, map-env, more-env");
  });

  test("shows no variable of an image, a port or a mount, and leaves a default in the Claim", async () => {
    const { stderr, cwd } = await importOf(
      {
        "compose.yaml": `include: [more/compose.yaml]
services:
  set: {image: "a:\${TAG}", ports: ["\${PORT}:80/udp"], volumes: ["\${INI}:/etc/a.ini:ro"]}`,
        "more/compose.yaml": 'services: {more: {image: "a:${MORE:-1}"}}',
        ...{ ".env": "TAG=s3cr3t\nPORT=4711\nINI=./s3cr3t.ini", "more/.env": "MORE=s3cr3t", "s3cr3t.ini": "a" },
      },
      "--output=devenv.yaml",
    );
    const rendered = await lab.exec([...devenv, "render", "devenv.yaml", "devenv.secrets.yaml"], { cwd });
    expect(rendered.stdout).toContain("image: in-secret.invalid/more");
    expect(stderr + rendered.stdout + (await readFile(join(cwd, "devenv.yaml"), "utf8"))).not.toMatch(/s3cr3t|4711/);

    const unset = await importOf({
      "compose.yaml": 'services: {a: {image: "a:${TAG:-1}", ports: ["${PORT:-8080}:80"]}}',
    });
    expect(parse(unset.stdout).spec.workloads).toMatchObject([{ image: "a:1", ports: [{ localPort: 8080 }] }]);
  });

  test("takes Compose's output, and then shows no value", async () => {
    const { stdout: input } = await inShop("docker-compose", "config", "--format=json");
    const { stdout, stderr } = await lab.exec([...devenv, "import", "-"], { cwd: shop, input });
    expect(parse(stdout).spec.workloads).toHaveLength(4);
    expect(stdout + stderr).not.toMatch(/s3cr3t|t0ken/);
  });

  test.each([
    [{ "compose.yaml": "services: {web: {imgae: x}}" }, /imgae/],
    [{ "compose.yaml": "services: {web: {image: '${TAG:?set TAG}'}}" }, /set TAG/],
    [{ "compose.yaml": web, "a.env": 'KEY="s3cr3t\n' }, /a\.env: line \d+: unterminated/],
    [{ "compose.yaml": web, "a.env": "KEY!s3cr3t\nB=s3cr3t\n" }, /a\.env: line \d+: unexpected/],
    [{}, /no configuration file/],
  ])("gives Compose's message for %j, and writes nothing", async (given, message) => {
    const { stderr, exitCode, files } = await importOf(given, "-o", "out.yaml");
    expect([exitCode, files.sort()]).toEqual([1, Object.keys(given).sort()]);
    expect(stderr).toMatch(message);
    expect(stderr).not.toContain("s3cr3t");
  });

  test.each(["out.yaml", "out.secrets.yaml"])("replaces %s only with --yes", async (name) => {
    const given = { "compose.yaml": web, "a.env": "A=1", [name]: "mine" };
    const { exitCode, cwd, files } = await importOf(given, "-o", "out.yaml");
    expect([exitCode, files.length, await readFile(join(cwd, name), "utf8")]).toEqual([1, 3, "mine"]);
    await lab.exec([...devenv, "import", "-o", "out.yaml", "--yes"], { cwd });
    expect(await readFile(join(cwd, name), "utf8")).toContain("apiVersion");
    expect((await stat(join(cwd, "out.secrets.yaml"))).mode & 0o777).toBe(0o600);
  });

  test("leaves nothing behind when it cannot write", async () => {
    const cwd = await mkdtemp(join(scratch, "project-"));
    await mkdir(join(cwd, "out.yaml"));
    const { stderr } = await lab.exec([...devenv, "import", shop, "-o", "out.yaml", "-y"], { cwd, reject: false });
    expect([stderr, await readdir(cwd)]).toEqual([expect.stringContaining("not a plain file"), ["out.yaml"]]);
  });
});
