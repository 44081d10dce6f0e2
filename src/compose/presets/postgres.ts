import type { WorkloadSpec } from "../../api/workload.ts";
import { flagValue, isSet, valuesOf, wordsOf, type Env } from "./command-line.ts";
import { REQUIRE_PASSWORD } from "./require-password.generated.ts";
import { hasLastingVolume, type Server } from "./server.ts";

const USER = "POSTGRES_USER";
const DATABASE = "POSTGRES_DB";
const INITDB_ARGS = "POSTGRES_INITDB_ARGS";
const ASK_FOR_PASSWORD = "--auth-host=scram-sha-256";

const trustsAll = ({ env }: WorkloadSpec): boolean => valuesOf(env).get("POSTGRES_HOST_AUTH_METHOD") === "trust";

/** The image takes an empty user for `postgres`, and an empty database for the user's name. */
function withDefaultNames(env: Env): Env {
  const values = valuesOf(env);
  const defaults = new Map([[USER, "postgres"], ...(isSet(env, USER) ? [[DATABASE, `$(${USER})`] as const] : [])]);
  return env.map((variable) => {
    const { name } = variable;
    return values.get(name) === "" && defaults.has(name) ? { name, value: defaults.get(name) } : variable;
  });
}

/** Has initdb ask for the password on loopback too. The workload's own arguments come after ours, and so win. */
function withPasswordOnLoopback(env: Env): Env {
  const ours = (own = ""): Env[number] => ({ name: INITDB_ARGS, value: `${ASK_FOR_PASSWORD} ${own}`.trim() });
  // The image has no way to add to a file's arguments. Then the init container asks for it from the second start.
  if (isSet(env, `${INITDB_ARGS}_FILE`)) return env;
  if (!isSet(env, INITDB_ARGS)) return [...env, ours()];
  return env.flatMap((variable) => {
    if (variable.name !== INITDB_ARGS) return variable;
    const name = `OWN_${INITDB_ARGS}`;
    return variable.valueFrom ? [{ ...variable, name }, ours(`$(${name})`)] : ours(variable.value);
  });
}

/** pg_isready and psql would otherwise log in as root, and the server would log each try. */
function clientDefaults(env: Env): Env {
  const defaults = [{ name: "PGUSER", from: USER }];
  // A client's database is named after its user by default, and only `postgres` is sure to have one.
  if (valuesOf(env).get(USER) !== "postgres") defaults.push({ name: "PGDATABASE", from: DATABASE });
  return defaults
    .filter(({ name, from }) => !isSet(env, name) && isSet(env, from))
    .map(({ name, from }) => ({ name, value: `$(${from})` }));
}

export const postgres: Server = {
  program: /^postgres$/,
  port(workload) {
    const words = wordsOf(workload);
    const setting = words.findLast((word) => word.startsWith("port="))?.slice("port=".length);
    return flagValue(words, "p", "port") ?? setting ?? valuesOf(workload.env).get("PGPORT");
  },
  adapt(workload) {
    const named = withDefaultNames(workload.env ?? []);
    const env = trustsAll(workload) ? named : withPasswordOnLoopback(named);
    return { ...workload, env: [...env, ...clientDefaults(env)] };
  },
  prepare: (workload) => (hasLastingVolume(workload) ? ["sh", "-c", REQUIRE_PASSWORD] : undefined),
  hasLogin: (workload) => !trustsAll(workload),
  toSetLogin: "remove POSTGRES_HOST_AUTH_METHOD from env",
  *check({ env }) {
    if (!valuesOf(env).get(USER)?.startsWith("pg_")) return;
    const problem = `has a ${USER} that starts with pg_, which PostgreSQL reserves`;
    yield { reason: "InvalidSpec", path: ["env"], problem, remedy: "choose another name" };
  },
};
