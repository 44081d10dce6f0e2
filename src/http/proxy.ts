/** HTTP through the proxy that the environment names, as curl and Go programs use it. */
import { isIPv4 } from "node:net";
import ipaddr from "ipaddr.js";
import { type Dispatcher, EnvHttpProxyAgent } from "undici";

const CONNECT_MS = 15_000;
/** Node gives each of a name's addresses 250 ms, which a distant server misses. */
const EACH_ADDRESS_MS = 2500;

/** For requests that start at `host`. Close it afterwards. */
export function dispatcherFor(host: string, env: NodeJS.ProcessEnv): Dispatcher {
  const setting = (name: string): string => env[name] || env[name.toUpperCase()] || "";
  const proxy = (name: string): string => setting(name).replace(/^(?!\w+:\/\/|$)/, "http://");
  const direct = ["localhost", "127.0.0.1", ...setting("no_proxy").split(/[,\s]+/)];
  // undici knows names and addresses, but not ranges.
  const covers = (entry: string): boolean =>
    entry === "*" ||
    (isIPv4(host) && ipaddr.IPv4.isValidCIDR(entry) && ipaddr.IPv4.parse(host).match(ipaddr.IPv4.parseCIDR(entry)));
  return new EnvHttpProxyAgent({
    httpProxy: proxy("http_proxy"),
    httpsProxy: proxy("https_proxy"),
    noProxy: direct.some(covers) ? "*" : direct.join(),
    // Most proxies allow a tunnel only to port 443.
    proxyTunnel: false,
    connect: { timeout: CONNECT_MS, autoSelectFamilyAttemptTimeout: EACH_ADDRESS_MS },
  });
}
