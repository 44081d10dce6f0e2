import type { WorkloadSpec } from "../../api/workload.ts";
import { expand, flagValue, missingFlags, valuesOf, wordsOf } from "./command-line.ts";
import { dataMount, type Server } from "./server.ts";

const JETSTREAM = ["jetstream", "js"];
const STORE = ["store_dir", "sd"];
const HTTP = ["http_port", "m"];
const HTTPS = ["https_port", "ms"];

/** Where the server stores if it is told no folder. */
const DEFAULT_STORE = "/tmp/nats";

const configOf = (workload: WorkloadSpec): string | undefined => flagValue(wordsOf(workload), "config", "c");

/** Whether clients must log in. Routes and leaf nodes have logins too, inside blocks of their own. */
function configHasLogin(config: string): boolean {
  let [depth, section, found] = [0, "", false];
  for (const token of config.replace(/(^|\s)(#|\/\/).*/g, "").match(/"[^"\n]*"|[{}]|\w+/g) ?? []) {
    const word = token.replaceAll('"', "").toLowerCase();
    depth += Number(token === "{") - Number(token === "}");
    if (depth === 0) section = word;
    if (section === "no_auth_user") return false;
    found ||= section === "operator";
    found ||= ["authorization", "accounts"].includes(section) && ["password", "pass", "token", "nkey"].includes(word);
  }
  return found;
}

export const nats: Server = {
  program: /^nats-server$/,
  lacks({ preset, spec }) {
    // The server exits if both a flag and its configuration file name the store. `adapt` covers that case.
    const store = [...STORE, "config", "c"];
    // The monitor is only for the preset's probe, and would clash with a file's own.
    const monitor = [...HTTP, ...HTTPS, ...(spec.readinessProbe ? ["config", "c"] : [])];
    return missingFlags(preset, spec, [JETSTREAM, store, monitor]);
  },
  port: (workload) => flagValue(wordsOf(workload), "port", "p"),
  adapt(workload, { spec }) {
    const words = wordsOf(workload);
    const [data, httpGet] = [dataMount(workload), workload.readinessProbe?.httpGet];
    const result = { ...workload };
    const secure = flagValue(words, ...HTTPS);
    const port = Number(expand(secure ?? flagValue(words, ...HTTP) ?? "", valuesOf(workload.env)));
    if (httpGet && !spec.readinessProbe && port > 0) {
      const scheme = secure === undefined ? httpGet.scheme : "HTTPS";
      result.readinessProbe = { ...workload.readinessProbe, httpGet: { ...httpGet, port, scheme } };
    }
    const mounts = workload.volumeMounts ?? [];
    if (data && configOf(workload) !== undefined && !mounts.some(({ mountPath }) => mountPath === DEFAULT_STORE)) {
      result.volumeMounts = [...mounts, { ...data, mountPath: DEFAULT_STORE }];
    }
    return result;
  },
  hasLogin(workload, read) {
    const has = (flag: string): boolean =>
      expand(flagValue(wordsOf(workload), flag) ?? "", valuesOf(workload.env)) !== "";
    return has("auth") || (has("user") && has("pass")) || configHasLogin(read(configOf(workload) ?? "") ?? "");
  },
  toSetLogin: "add --auth $(TOKEN) to args, with TOKEN in env",
};
