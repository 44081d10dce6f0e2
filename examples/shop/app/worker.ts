import { setTimeout as sleep } from "node:timers/promises";
import { query } from "./db.ts";

process.on("SIGTERM", () => process.exit());

for (;;) {
  const ids = await query("UPDATE orders SET shipped = true WHERE NOT shipped RETURNING id").catch(console.error);
  if (ids) console.log(`Shipped ${ids.trim().replaceAll("\n", ", ")}`);
  await sleep(2000);
}
