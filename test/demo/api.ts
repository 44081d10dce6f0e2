// The shop's api, as someone is rewriting it. It asks web for the products until its own answer comes back.
import { createServer } from "node:http";
import postgres from "postgres";
import { eventually } from "../lab/process.ts";

// PGHOST, PGUSER and PGPASSWORD are the workload's.
const sql = postgres();
createServer(async (_request, response) => {
  const products = await sql`SELECT name, price / 2 AS price FROM products ORDER BY name`.catch(String);
  response.end(JSON.stringify({ answeredBy: "the laptop", products }));
}).listen(Number(process.argv[2]), "127.0.0.1");

const { WEB_SERVICE_HOST: host = "web", WEB_SERVICE_PORT: port = "8080" } = process.env;
const answer = await eventually("web calling this process", async () => {
  const text = await (await fetch(`http://${host}:${port}/api/products`, { signal: AbortSignal.timeout(5000) })).text();
  if (/the laptop.*teapot/.test(text)) return text;
  throw new Error(text);
});
process.stdout.write(`${answer}\n`, () => process.exit());
