/** ConfigMaps, Secrets, ServiceAccounts, and Roles with their bindings. No message quotes a value. */
import type * as Rbac from "kubernetes-models/rbac.authorization.k8s.io/v1";
import type * as Core from "kubernetes-models/v1";
import type { FieldError } from "../../api/validate.ts";
import { isRecord } from "../objects.ts";
import { configKey, oneOf, subdomain } from "./formats.ts";
import { sizeOf } from "./metadata.ts";
import { checked, missing, notValid, rule, wrong, type Format, type Rules } from "./rule.ts";

const MAX_DATA_BYTES = 1024 ** 2;

function base64(plainField: string): Format<string> {
  return (text) => {
    const joined = text.replace(/[\r\n]/g, "");
    const valid = joined.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(joined);
    return valid ? undefined : `encode it in base64, or put it as it is under ${plainField}`;
  };
}

const decoded = (data: Record<string, string> = {}): [string, Buffer][] =>
  Object.entries(data).map(([key, text]) => [key, Buffer.from(text, "base64")]);

function* checkSize(plain: readonly string[], binary: readonly [string, Buffer][]): Iterable<FieldError> {
  const size = binary.reduce((sum, [, { length }]) => sum + length, sizeOf(plain));
  if (size > MAX_DATA_BYTES) yield wrong([], "holds more than 1 MiB of data", "split it, or put the data in an image");
}

/** The keys that a type of Secret must have, and whether they hold JSON. */
const SECRET_TYPES = new Map([
  ["kubernetes.io/tls", { keys: ["tls.crt", "tls.key"], json: false }],
  ["kubernetes.io/ssh-auth", { keys: ["ssh-privatekey"], json: false }],
  ["kubernetes.io/dockerconfigjson", { keys: [".dockerconfigjson"], json: true }],
  ["kubernetes.io/dockercfg", { keys: [".dockercfg"], json: true }],
]);

function isJsonObject(text: string): boolean {
  try {
    return isRecord(JSON.parse(text));
  } catch {
    return false;
  }
}

function* checkSecret({ type = "", data, stringData = {}, metadata }: Core.ISecret): Iterable<FieldError> {
  const binary = decoded(data).filter(([key]) => !Object.hasOwn(stringData, key));
  yield* checkSize(Object.values(stringData), binary);
  const values = new Map<string, Buffer | string>([...binary, ...Object.entries(stringData)]);
  const { keys = [], json = false } = SECRET_TYPES.get(type) ?? {};
  for (const key of keys) {
    const path = [data && !Object.hasOwn(stringData, key) ? "data" : "stringData", key];
    const value = values.get(key)?.toString();
    if (value === undefined || (value === "" && type.endsWith("ssh-auth")))
      yield missing(path, `add it, as ${type} needs`);
    else if (json && !isJsonObject(value)) yield notValid(path, "give it the JSON of Docker's config file");
  }
  if (type === "kubernetes.io/basic-auth" && !values.has("username") && !values.has("password")) {
    yield missing(["stringData"], `add username or password, as ${type} needs`);
  }
  const account = "kubernetes.io/service-account.name";
  if (type === "kubernetes.io/service-account-token" && !metadata?.annotations?.[account]) {
    yield missing(["metadata", "annotations", account], "name the ServiceAccount there");
  }
}

export const configRules: Rules = {
  "v1/ConfigMap": rule<Core.IConfigMap>({
    keys: { data: configKey, binaryData: configKey },
    formats: { binaryData: base64("data") },
    *check({ data = {}, binaryData = {} }) {
      yield* checkSize(Object.values(data), decoded(binaryData));
      for (const key of Object.keys(binaryData)) {
        if (Object.hasOwn(data, key)) yield wrong(["binaryData", key], "is in data too", "remove one of the two");
      }
    },
  }),
  "v1/ServiceAccount": rule<Core.IServiceAccount>({
    unique: { secrets: "name" },
    check: ({ secrets = [] }) =>
      secrets.flatMap(({ name }, index) => (name ? [] : missing(["secrets", index, "name"]))),
  }),
  "v1/Secret": rule<Core.ISecret>({
    keys: { data: configKey, stringData: configKey },
    formats: { data: base64("stringData") },
    check: checkSecret,
  }),
};

const GROUP = "rbac.authorization.k8s.io";

export const rbacRules: Rules = {
  [`${GROUP}/v1/PolicyRule`]: rule<Rbac.IPolicyRule>({
    required: ["verbs"],
    *check({ nonResourceURLs, apiGroups, resources }) {
      if (nonResourceURLs?.length) return;
      if (!apiGroups?.length) yield missing(["apiGroups"], 'list them, with "" for the core group');
      if (!resources?.length) yield missing(["resources"]);
    },
  }),
  [`${GROUP}/v1/RoleRef`]: rule<Rbac.IRoleRef>({
    formats: { apiGroup: oneOf(GROUP), kind: oneOf("Role", "ClusterRole") },
  }),
  [`${GROUP}/v1/Subject`]: rule<Rbac.ISubject>({
    formats: { kind: oneOf("ServiceAccount", "User", "Group") },
    *check({ kind, name, apiGroup }) {
      const isAccount = kind === "ServiceAccount";
      if (isAccount) yield* checked(["name"], name, subdomain);
      if (apiGroup && (isAccount || apiGroup !== GROUP)) yield notValid(["apiGroup"], "remove it");
    },
  }),
};
