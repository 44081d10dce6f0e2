import { execFile } from "node:child_process";

/** Each of `values` stands in the query as `:'name'`. */
export function query(sql: string, values: Record<string, string> = {}): Promise<string> {
  const variables = Object.entries({ ...values, ON_ERROR_STOP: "1" }).map(([name, value]) => `--set=${name}=${value}`);
  return new Promise((resolve, reject) => {
    const psql = execFile("psql", ["-Atq", ...variables], (error, stdout) => (error ? reject(error) : resolve(stdout)));
    psql.stdin?.end(sql);
  });
}
