/** The admission webhook. Every replica serves it, leader or not. */
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import type { RequestListener } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { Pod } from "../../kube/resources.ts";
import type { ProviderContext } from "../managed/controller.ts";
import { POD_PLACEMENTS } from "./controller.ts";
import { patchFor, WEBHOOK_PORT, type WebhookService } from "./rules.ts";

/** The API server takes objects of up to 3 MiB, and always gives the length. Any pod can reach this port. */
const MAX_BYTES = 4 * 1024 * 1024;

export function admissionListener({ kube, log }: Pick<ProviderContext, "kube" | "log">): RequestListener {
  const placements = kube.watch(POD_PLACEMENTS);
  async function review(name: string, body: unknown): Promise<object> {
    const { uid, object } = (body as { request: { uid: string; object: Pod } }).request;
    await placements.synced;
    const rules = placements.get({ name })?.spec.forProvider.rules;
    if (!rules) return { uid, allowed: false, status: { message: `There is no PodPlacement ${name}` } };
    const patch = Buffer.from(JSON.stringify(patchFor(rules, object))).toString("base64");
    return { uid, allowed: true, patchType: "JSONPatch", patch };
  }
  return (request, answer) => {
    if (!(Number(request.headers["content-length"]) <= MAX_BYTES)) return void answer.writeHead(413).end();
    json(request)
      .then((body) => review(request.url?.slice(1).split("?", 1).join() ?? "", body))
      .then((response) => {
        answer.setHeader("content-type", "application/json");
        answer.end(JSON.stringify({ apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", response }));
      })
      .catch((err: unknown) => {
        log.debug({ err }, "Not an AdmissionReview");
        answer.writeHead(400).end();
      });
  };
}

/** Serves nothing outside the pod that Crossplane makes, which sets these variables. */
export async function servePlacement(context: ProviderContext): Promise<WebhookService | undefined> {
  const { TLS_SERVER_CERTS_DIR: folder, PROVIDER_NAME: name } = process.env;
  if (!folder || !name) return undefined;
  const read = (file: string): Promise<Buffer> => readFile(join(folder, file));
  const [cert, key, authority] = await Promise.all([read("tls.crt"), read("tls.key"), read("ca.crt")]);
  await once(createServer({ cert, key }, admissionListener(context)).listen(WEBHOOK_PORT), "listening");
  return { name, namespace: context.namespace, caBundle: authority.toString("base64") };
}
