import * as z from "zod";
import { Fault } from "../../api/fault.ts";
import { CREDENTIALS_TEMPLATE_ANNOTATION, PASSWORD_PLACEHOLDER } from "../../api/labels.ts";
import { withPassword } from "../../api/presets.ts";
import { secretText, type Secret } from "../../kube/resources.ts";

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
  try {
    return templateSchema.parse(JSON.parse(metadata.annotations?.[CREDENTIALS_TEMPLATE_ANNOTATION] ?? ""));
  } catch {
    throw new Fault({
      reason: "CredentialsTemplateInvalid",
      problem: `The Secret ${metadata.name} cannot be filled: its template is not a JSON map of Secret keys to text`,
      remedy: `correct the preset's credentials in the policy, which ${CREDENTIALS_TEMPLATE_ANNOTATION} is made from`,
    });
  }
}
