/** Without a login, because every host gets this URL, and so does whoever may read the ProviderConfig. */
export const PROXY_URL = /^https?:\/\/[^\s/@]+\/?$/;

export interface ProxySettings {
  /** Without one, a node uses the proxy that Docker hands to its container, if any. */
  readonly url?: string;
  /** What is reached directly: the user's list, and the cluster's own names and addresses. */
  readonly noProxy: readonly string[];
}

/** The variables that send a program through the proxy. Empty if there is none. */
export function proxyEnv(proxy: ProxySettings | undefined, inherited: NodeJS.ProcessEnv = {}): Record<string, string> {
  const own = (name: string): string => inherited[name.toUpperCase()] || inherited[name] || "";
  const [http, https] = [proxy?.url ?? own("http_proxy"), proxy?.url ?? own("https_proxy")];
  if (!http && !https) return {};
  const direct = [own("no_proxy"), ...(proxy?.noProxy ?? [])].filter(Boolean).join();
  // Programs differ in which spelling they read.
  return Object.fromEntries(
    Object.entries({ http_proxy: http, https_proxy: https, no_proxy: direct }).flatMap(([name, value]) => [
      [name, value],
      [name.toUpperCase(), value],
    ]),
  );
}
