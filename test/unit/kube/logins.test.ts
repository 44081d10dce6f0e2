import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { connectKube } from "../../../src/kube/connect.ts";
import { useScratch } from "../cli/support.ts";

const scratch = useScratch();

/** Gives a call that returns the Authorization header which a stand-in API server got. */
async function loggedInAs(user: object) {
  const server = createServer(({ headers }, response) =>
    response.writeHead(headers.authorization === "Bearer revoked" ? 401 : 200).end(headers.authorization),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const config = {
    clusters: [{ name: "a", cluster: { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` } }],
    users: [{ name: "a", user }],
    contexts: [{ name: "a", context: { cluster: "a", user: "a" } }],
    "current-context": "a",
  };
  const kube = connectKube({ kubeconfig: scratch.write("kube/config", JSON.stringify(config)) });
  onTestFinished(() => void (kube.close(), server.close()));
  return () => kube.request("GET", "/version");
}

function plugin(status: object, settings: object = {}) {
  const script = `#!/bin/sh\necho "$1 $TEAM $KUBERNETES_EXEC_INFO" >>"$HOME/runs"\necho '${JSON.stringify({ status })}'`;
  scratch.write("kube/bin/login", script, 0o755);
  const apiVersion = "client.authentication.k8s.io/v1";
  return {
    exec: { apiVersion, command: "./bin/login", args: ["get"], env: [{ name: "TEAM", value: "a" }], ...settings },
  };
}
const runs = () => readFileSync(join(scratch.home, "runs"), "utf8").trim().split("\n");

it("reads a token file beside the kubeconfig, without its line end, and again when it changes", async () => {
  const call = await loggedInAs({ tokenFile: "token", token: "older" });
  scratch.write("kube/token", "\uFEFFone\r\n");
  expect(await call()).toBe("Bearer one");
  scratch.write("kube/token", "two\n");
  expect(await call()).toBe("Bearer two");
});

it("runs a plugin once for many calls, and tells it what kubectl would", async () => {
  const call = await loggedInAs(plugin({ token: "one" }, { provideClusterInfo: true, interactiveMode: "Never" }));
  expect([...(await Promise.all([call(), call()])), await call()]).toEqual(Array(3).fill("Bearer one"));
  expect(runs()).toHaveLength(1);
  expect(JSON.parse(runs()[0]!.replace("get a ", ""))).toMatchObject({
    apiVersion: "client.authentication.k8s.io/v1",
    kind: "ExecCredential",
    spec: { interactive: false, cluster: { server: expect.stringContaining("127.0.0.1") } },
  });
});

it("runs it again once its token has expired", async () => {
  const call = await loggedInAs(plugin({ token: "one", expirationTimestamp: "2020-01-01T00:00:00Z" }));
  await call();
  await call();
  expect(runs()).toHaveLength(2);
});

it("runs it again once the server has refused its token", async () => {
  const call = await loggedInAs(plugin({ token: "revoked" }));
  await expect(call()).rejects.toMatchObject({ code: 401 });
  plugin({ token: "two" });
  expect([await call(), await call()]).toEqual(["Bearer two", "Bearer two"]);
  expect(runs()).toHaveLength(2);
});

it.each([
  [{ command: "absent-plugin", installHint: "Get it from the wiki." }, "cannot be run (ENOENT). Get it from the wiki."],
  [{ command: "false" }, "the login plugin false failed"],
  [{ command: "echo", args: ["a-secret"] }, /echo printed no credential$/],
  [{ interactiveMode: "Always" }, "needs a terminal"],
])("says why a plugin gives no login: %j", async (settings, words) => {
  await expect((await loggedInAs(plugin({ token: "one" }, settings)))()).rejects.toThrow(words);
});
