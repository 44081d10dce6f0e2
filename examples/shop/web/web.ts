// Serves the front page, and passes /api on.
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";

const { title, api, apiPort } = JSON.parse(readFileSync("/etc/web.json", "utf8"));
const page = `<!doctype html><title>${title}</title><a href="api/products">Products</a> and <a href="api/orders">orders</a>\n`;

createServer((incoming, response) => {
  const { method, url = "" } = incoming;
  if (!url.startsWith("/api/")) return response.setHeader("content-type", "text/html").end(page);
  const onward = request({ host: api, port: apiPort, method, path: url.slice("/api".length), agent: false }, (answer) =>
    answer.pipe(response.writeHead(answer.statusCode ?? 502)),
  );
  incoming.pipe(onward.on("error", () => response.destroy()));
}).listen(8080, () => console.log("Listening on 8080"));

process.on("SIGTERM", () => process.exit());
