import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { query } from "./db.ts";

const routes = new Map<string, (body: string) => Promise<string> | string>([
  ["GET /motto", () => process.argv[2] ?? ""],
  ["GET /products", () => query("SELECT jsonb_agg(p ORDER BY name) FROM products p")],
  ["GET /orders", () => query("SELECT jsonb_agg(o ORDER BY id) FROM orders o")],
  ["POST /orders", (product) => query("INSERT INTO orders (product) VALUES (:'product') RETURNING id", { product })],
]);

createServer(async (request, response) => {
  const route = routes.get(`${request.method} ${request.url}`);
  try {
    if (route) response.end(await route(await text(request)));
    else response.writeHead(404).end();
  } catch (error) {
    console.error(error);
    response.writeHead(500).end();
  }
}).listen(3000, () => console.log("Listening on 3000"));

process.on("SIGTERM", () => process.exit());
