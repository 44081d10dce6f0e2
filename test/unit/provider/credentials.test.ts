import { expect, it } from "vitest";
import { CREDENTIALS_LABEL, CREDENTIALS_TEMPLATE_ANNOTATION } from "../../../src/api/labels.ts";
import { secretData, SECRETS, secretText } from "../../../src/kube/resources.ts";
import { fillCredentials, missingValues } from "../../../src/provider/credentials.ts";
import { COMPOSITES } from "../../../src/provider/resources.ts";
import { CLAIM_LABELS, eventually, reasonsOn, testContext } from "./harness.ts";

const TEMPLATE = JSON.stringify({ user: "app", password: "{{password}}", url: "db://app:{{password}}@db" });
const OWNER = { apiVersion: COMPOSITES.apiVersion, kind: COMPOSITES.kind, name: "shop", uid: "1", controller: true };

const secret = (name: string, { template = TEMPLATE, owner = OWNER, stored = {} } = {}) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: {
    name,
    namespace: "alice",
    labels: { ...CLAIM_LABELS, [CREDENTIALS_LABEL]: "true" },
    annotations: { [CREDENTIALS_TEMPLATE_ANNOTATION]: template },
    ownerReferences: [owner],
  },
  data: secretData(stored),
});

it.each([
  [{}, { user: "app", password: "new", url: "db://app:new@db" }],
  [{ user: "me", password: "old", url: "mine" }, {}],
  [{ password: "o$&d" }, { user: "app", url: "db://app:o%24%26d@db" }],
  [{ url: "db://app:old@db" }, { user: "app" }],
])("adds to %j only %j", (stored, expected) => {
  expect(missingValues(secret("db", { stored }), () => "new")).toEqual(expected);
});

it("fills each of our Secrets once, with its own password, and no other", async () => {
  const t = testContext();
  t.kube.put(SECRETS, secret("foreign", { owner: { ...OWNER, apiVersion: "example.org/v1" } }));
  t.kube.put(SECRETS, secret("uncontrolled", { owner: { ...OWNER, controller: false } }));
  t.kube.put(SECRETS, secret("broken", { template: "[" }));
  const ours = ["a", "b"].map((name) => t.kube.put(SECRETS, secret(name)).metadata);
  fillCredentials(t, t.recorder, t.signal);

  const passwords = () => ours.map((key) => secretText(t.kube.peek(SECRETS, key), "password"));
  await eventually(() => expect(passwords().join()).toMatch(/^p[0-9a-f]{32},p[0-9a-f]{32}$/));
  await eventually(() => expect(reasonsOn(t.kube, "DevEnvironment")).toEqual(["CredentialsTemplateInvalid"]));
  expect(new Set(passwords()).size).toBe(2);
  expect(t.kube.writes.filter(({ kind }) => kind === "Secret").map(({ name }) => name)).toEqual(["a", "b"]);
});

it("keeps a password that was written after it looked", async () => {
  const t = testContext();
  const key = t.kube.put(SECRETS, secret("db")).metadata;
  t.kube.intercept = () => t.kube.edit(SECRETS, key, { data: secretData({ password: "first" }) });
  fillCredentials(t, t.recorder, t.signal);
  await eventually(() => expect(secretText(t.kube.peek(SECRETS, key), "url")).toBe("db://app:first@db"));
});
