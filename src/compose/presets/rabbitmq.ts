import { invalidField } from "../checks/refusal.ts";
import { isSet, valuesOf } from "./command-line.ts";
import type { Server } from "./server.ts";

/** The image's entry point exits if it finds one of these. */
const RETIRED =
  /^RABBITMQ_(DEFAULT_(USER|PASS)_FILE|VM_MEMORY_HIGH_WATERMARK|(MANAGEMENT_)?SSL_((CACERT|CERT|KEY)FILE|DEPTH|FAIL_IF_NO_PEER_CERT|VERIFY))$/;

const VIRTUAL_HOST = "RABBITMQ_DEFAULT_VHOST";

export const rabbitmq: Server = {
  program: /^rabbitmq-server$/,
  port: ({ env }) => valuesOf(env).get("RABBITMQ_NODE_PORT"),
  // The first user may open only the first virtual host.
  loginKeys: ({ env }, keys) =>
    keys.url?.endsWith("{{port}}") && valuesOf(env).get(VIRTUAL_HOST)
      ? { ...keys, url: `${keys.url}/$(${VIRTUAL_HOST})` }
      : keys,
  // With no password of its own, the first user has the well-known `guest`.
  hasLogin: ({ env }) => isSet(env, "RABBITMQ_DEFAULT_PASS") && valuesOf(env).get("RABBITMQ_DEFAULT_PASS") !== "",
  toSetLogin: "give RABBITMQ_DEFAULT_PASS a value, or remove it to have one generated",
  *check({ env = [], command }) {
    if (command && !command[0]?.endsWith("docker-entrypoint.sh")) return;
    for (const { name } of env.filter((variable) => RETIRED.test(variable.name))) {
      const remedy = name.endsWith("_FILE")
        ? `set ${name.replace(/_FILE$/, "")} instead, which can come from a Secret with valueFrom.secretKeyRef`
        : "put that setting in a file that is mounted in /etc/rabbitmq/conf.d";
      yield invalidField(["env"], `sets ${name}, with which RabbitMQ's image exits`, remedy);
    }
  },
};
