/** Answers a registry's challenge. */
import { allowsPlainHttp } from "../api/image-names.ts";

/** An account, or the refresh token that some registries give in place of one. */
export type RegistryLogin = { readonly username: string; readonly password: string } | { readonly token: string };

export type Send = (url: URL, request: RequestInit) => Promise<Response>;

const basic = (login: RegistryLogin | undefined): string | undefined =>
  login && "username" in login
    ? `Basic ${Buffer.from(`${login.username}:${login.password}`).toString("base64")}`
    : undefined;

/** The `Authorization` header that a `WWW-Authenticate` header asks for. Undefined if we have none to give. */
export async function authorizationFor(
  challenge: string,
  login: RegistryLogin | undefined,
  send: Send,
): Promise<string | undefined> {
  const authorization = basic(login);
  if (!/^bearer /i.test(challenge)) return authorization;
  const fields = new Map([...challenge.matchAll(/(\w+)="([^"]*)"/g)].map(([, key, value = ""]) => [key, value]));
  const url = new URL(fields.get("realm") ?? "");
  if (login && url.protocol !== "https:" && !allowsPlainHttp(url.hostname)) {
    throw new Error(`the registry wants your login sent to ${url.origin}, without TLS`);
  }
  const query = new URLSearchParams(url.search);
  for (const name of ["service", "scope"]) {
    const value = fields.get(name);
    for (const each of name === "scope" ? (value?.split(" ") ?? []) : [value]) if (each) query.append(name, each);
  }
  const request: RequestInit = { headers: authorization ? { authorization } : {} };
  if (login && "token" in login) {
    const grant = { grant_type: "refresh_token", refresh_token: login.token, client_id: "crossplane-devenv" };
    Object.assign(request, { method: "POST", body: new URLSearchParams([...query, ...Object.entries(grant)]) });
  } else url.search = query.toString();

  const response = await send(url, request);
  if (!response.ok) return void (await response.body?.cancel());
  const answer = (await response.json()) as { token?: string; access_token?: string };
  return `Bearer ${answer.token ?? answer.access_token}`;
}
