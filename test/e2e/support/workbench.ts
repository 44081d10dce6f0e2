// web calls api, which queries postgres. The same programs run in pods and, as an ordinary user, on the laptop.
import { cp, mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { parse, stringify } from "yaml";
import { BUNDLE_OPTIONS } from "../../../scripts/bundle-options.ts";
import { inBackground } from "../../lab/background.ts";
import { attach, eventually, registry } from "../../lab/index.ts";
import { run, type RunOptions } from "../../lab/process.ts";
import { checkout } from "./install.ts";

const lab = await attach();

export const [WEB_PORT, TCP_PORT] = [18090, 13002];
const UID = 1500;

export async function workbench(namespace: string) {
  const home = await mkdtemp(join(tmpdir(), "devenv-workbench-"));
  const [app, runtime] = [join(home, "image/app"), join(home, "runtime")];
  const entryPoints = ["api", "web", "client", "function"].map((name) =>
    join(checkout, `test/e2e/workbench/${name}.ts`),
  );
  await build({ ...BUNDLE_OPTIONS, entryPoints, outdir: app, outExtension: { ".js": ".mjs" } });
  await lab.pushImage("test/workbench:1", { from: "library/node:24-trixie-slim", folder: join(home, "image") });
  // The checkout and Node may be where only root can read them.
  for (const part of ["dist", "package", "package.json"])
    await cp(join(checkout, part), join(home, part), { recursive: true });
  await cp(process.execPath, join(home, "bin/node"));
  await mkdir(runtime);
  await run(["chown", "-R", `${UID}:${UID}`, home]);

  const env = {
    HOME: home,
    KUBECONFIG: join(home, "kubeconfig"),
    XDG_RUNTIME_DIR: runtime,
    XDG_STATE_HOME: home,
    PATH: `${home}/bin:/usr/bin:/bin`,
  };
  const asUser = (command: string[], options: RunOptions = {}) => {
    const variables = Object.entries({ ...env, ...options.env }).map((pair) => pair.join("="));
    const become = ["setpriv", `--reuid=${UID}`, `--regid=${UID}`, "--clear-groups", "env", ...variables];
    return lab.exec([...become, ...command], { cwd: app, reject: false, ...options });
  };
  const devenv = ["node", join(home, "dist/kubectl-devenv.js")];
  const image = `${registry}/test/workbench:1`;
  const kubectl = async (...args: string[]) => (await lab.kubectl(["-n", namespace, ...args])).stdout;

  return {
    home,
    runtime,
    devenvCommand: devenv,
    asUser,
    devenv: (args: string[], options?: RunOptions) => asUser([...devenv, ...args], options),
    start: (args: string[]) => inBackground(asUser, [...devenv, ...args]),
    client: async (...args: unknown[]) =>
      (await asUser(["node", "client.mjs", ...args.map(String)], { reject: true, timeout: 120_000 })).stdout,
    startClient: (...args: unknown[]) => inBackground(asUser, ["node", "client.mjs", ...args.map(String)]),

    /** Gives the user a login whose rights end at the namespace. */
    async logIn() {
      await kubectl("create", "serviceaccount", "developer");
      for (const [name, role] of Object.entries({ edit: "edit", claims: "crossplane-devenv:view" })) {
        await kubectl(
          "create",
          "rolebinding",
          name,
          `--clusterrole=${role}`,
          `--serviceaccount=${namespace}:developer`,
        );
      }
      const config = parse(await readFile(lab.kubeconfig, "utf8"));
      config.users[0].user = { token: await kubectl("create", "token", "developer", "--duration=4h") };
      config.contexts[0].context.namespace = namespace;
      await writeFile(env.KUBECONFIG, stringify(config));
      await eventually("the user's rights", () => asUser([...devenv, "status"], { reject: true }));
    },

    spec: (host: string) => ({
      ssh: { secretName: "lab-ssh" },
      nodes: [{ name: "nuc", host, scopes: ["workloads"] }],
      reclaimPolicy: "Delete",
      manifests: [
        { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "api" }, data: { "config.json": "mounted" } },
        { apiVersion: "v1", kind: "Secret", metadata: { name: "api" }, stringData: { token: "a-secret-file" } },
      ],
      workloads: [
        { name: "db", preset: "postgres" },
        {
          ...{ name: "api", image, command: ["node", "/app/api.mjs", "pod"], dependsOn: ["db"] },
          ports: [{ port: 3000, localPort: 3000 }, { port: 3001 }, { port: 3002, localPort: TCP_PORT }],
          env: [
            { name: "DATABASE_URL", valueFrom: { secretKeyRef: { name: "db-credentials", key: "url" } } },
            { name: "CONFIG", value: "/etc/api/config.json" },
            { name: "log.level", value: "$(CONFIG) $$(CONFIG)" },
          ],
          livenessProbe: { httpGet: { port: 3000 }, initialDelaySeconds: 30 },
          volumes: [
            { name: "config", configMap: { name: "api" } },
            { name: "token", secret: { secretName: "api" } },
            { name: "scratch", emptyDir: {} },
          ],
          volumeMounts: [
            { name: "config", mountPath: "/etc/api" },
            { name: "config", mountPath: "/config.json", subPath: "config.json" },
            { name: "token", mountPath: "/var/run/secrets/api" },
            { name: "scratch", mountPath: "/srv" },
            { name: "scratch", mountPath: "/tmp/cache" },
          ],
        },
        { name: "web", image, command: ["node", "/app/web.mjs"], ports: [{ port: 8080, localPort: WEB_PORT }] },
      ],
    }),

    /** What web's pod answers. */
    viaWeb: (path: string, seconds = 5) =>
      kubectl(
        "get",
        `--raw=/api/v1/namespaces/${namespace}/services/web:8080/proxy${path}`,
        `--request-timeout=${seconds}s`,
      ),
    remove: () => rm(home, { recursive: true }),
  };
}
