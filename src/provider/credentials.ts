import { randomBytes } from "node:crypto";
import * as z from "zod";
import { Fault } from "../api/fault.ts";
import { readJson } from "../api/json.ts";
import { CREDENTIALS_LABEL, CREDENTIALS_TEMPLATE_ANNOTATION, PASSWORD_PLACEHOLDER } from "../api/labels.ts";
import { withPassword } from "../api/presets.ts";
import { hasCode } from "../kube/client.ts";
import { controllerOf, secretData, SECRETS, secretText, type Secret } from "../kube/resources.ts";
import { keyFromText, keyText } from "../kube/store.ts";
import { REMINDER_MS, type Recorder } from "./events.ts";
import type { ProviderContext } from "./managed/controller.ts";
import { asFault } from "./managed/failure.ts";
import { claimOf, COMPOSITES } from "./resources.ts";
import { Scheduler, type Next } from "./scheduler.ts";

/** Needs no quoting in a URL, a command line or a configuration file. The "p" keeps it from being read as a number. */
const newPassword = (): string => `p${randomBytes(16).toString("hex")}`;

function isOurs(secret: Secret): boolean {
  const owner = controllerOf(secret);
  return owner?.apiVersion === COMPOSITES.apiVersion && owner.kind === COMPOSITES.kind;
}

/** Fills the empty Secrets that the composition function emits, which keeps that function free of secrets. */
export function fillCredentials({ kube, log }: ProviderContext, recorder: Recorder, signal: AbortSignal): void {
  const secrets = kube.watch(SECRETS, { labelSelector: `${CREDENTIALS_LABEL}=true` });

  async function fill(key: string): Promise<Next> {
    const secret = secrets.get(keyFromText(key));
    if (!secret || !isOurs(secret) || secret.metadata.deletionTimestamp) return "idle";
    try {
      const values = missingValues(secret, newPassword);
      if (Object.keys(values).length === 0) return "idle";
      // The version makes sure that a stale copy cannot replace a password that is already in use.
      const patch = { metadata: { resourceVersion: secret.metadata.resourceVersion }, data: secretData(values) };
      await kube.patch(SECRETS, secret.metadata, patch, { fieldManager: "provider-nodejoin" });
      log.info({ secret: key }, "Filled a credential Secret");
      return "idle";
    } catch (error) {
      if (hasCode(error, 404, 409)) return "backoff";
      const { reason, message } = asFault(error);
      const claim = claimOf(secret);
      if (claim) recorder.postOnClaim(claim, { type: "Warning", reason, message, quietMs: REMINDER_MS });
      throw error;
    }
  }

  const scheduler = new Scheduler(fill, {
    signal,
    onError: (err, secret) => log.warn({ err, secret }, "Cannot fill a credential Secret"),
  });
  secrets.onChange((secret) => secret && scheduler.request(keyText(secret.metadata)));
}

const templateSchema = z.record(z.string().regex(/^[\w.-]+$/), z.string());

/**
 * The keys that a credential Secret still lacks. A database keeps the first password it was given, so a Secret never
 * gets a second one: a key added to the template later is filled with the stored password, or not at all.
 */
export function missingValues(secret: Secret, newPassword: () => string): Record<string, string> {
  const template = Object.entries(templateOf(secret));
  const isStored = (key: string): boolean => Object.hasOwn(secret.data ?? {}, key);
  const holders = template.filter(([key, value]) => isStored(key) && value.includes(PASSWORD_PLACEHOLDER));
  const bare = holders.find(([, value]) => value === PASSWORD_PLACEHOLDER);
  const password = holders.length === 0 ? newPassword() : bare && secretText(secret, bare[0]);
  return Object.fromEntries(
    template
      .filter(([key, value]) => !isStored(key) && (password !== undefined || !value.includes(PASSWORD_PLACEHOLDER)))
      .map(([key, value]) => [key, withPassword(value, password ?? "")]),
  );
}

function templateOf({ metadata }: Secret): Record<string, string> {
  const template = readJson(templateSchema, metadata.annotations?.[CREDENTIALS_TEMPLATE_ANNOTATION]);
  if (template) return template;
  throw new Fault({
    reason: "CredentialsTemplateInvalid",
    problem: `The Secret ${metadata.name} cannot be filled: its template is not a JSON map of Secret keys to text`,
    remedy: `correct the preset's credentials in the policy, which ${CREDENTIALS_TEMPLATE_ANNOTATION} is made from`,
  });
}
