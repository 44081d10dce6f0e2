import { Command, InvalidArgumentError, Option } from "commander";
import { durationMs } from "../api/duration.ts";
import { type HostPort, splitHostPort } from "../api/host-port.ts";

/** Durations are in milliseconds. */
export interface ProviderOptions {
  readonly debug: boolean;
  readonly leaderElection: boolean;
  readonly sync: number;
  readonly poll: number;
  readonly pollStateMetric: number;
  readonly maxReconcileRate: number;
  readonly maxBackoff: number;
  readonly enableManagementPolicies: boolean;
  readonly metricsBindAddress: HostPort;
  readonly engineHomeAfter: number;
  readonly engineReturnAfter: number;
}

const DAY_MS = 24 * 3_600_000;

function refuse(expected: string): never {
  throw new InvalidArgumentError(`Expected ${expected}.`);
}

function duration(text: string): number {
  const ms = durationMs(text) ?? 0;
  return ms > 0 && ms <= 24 * DAY_MS ? ms : refuse("a duration such as 30s, 5m or 1h, of at most 576h");
}

const boolean = (text: string): boolean =>
  /^(true|false|1|0)$/i.test(text) ? /^(true|1)$/i.test(text) : refuse("true or false");

const rate = (text: string): number => (Number(text) > 0 ? Number(text) : refuse("a number above zero"));

const address = (text: string): HostPort => splitHostPort(text) ?? refuse("[host]:port, such as :8080");

/** Every flag can also be set by the environment variable of the same name, such as LEADER_ELECTION. */
function option(flags: string, description: string, parse: (text: string) => unknown, fallback: string): Option {
  const flag = new Option(flags, description).argParser(parse).default(parse(fallback), fallback);
  return flag.env(flag.name().replaceAll("-", "_").toUpperCase());
}

const toggle = (flags: string, description: string, fallback: boolean): Option =>
  option(`${flags} [boolean]`, description, boolean, String(fallback)).preset("true");

/** Crossplane starts the provider with no arguments, so everything has a default. */
export function providerCommand(): Command {
  const options = [
    toggle("-d, --debug", "log in detail", false),
    toggle("-l, --leader-election", "work only while holding the leader's lease", false),
    option("--sync <duration>", "how often every resource gets a pass, whatever its state", duration, "1h"),
    option("--poll <duration>", "how often a healthy resource is checked for drift", duration, "1m"),
    option("--poll-state-metric <duration>", "how often the state metrics are counted", duration, "5s"),
    option("--max-reconcile-rate <number>", "the most passes of one kind to start each second", rate, "10"),
    option("--max-backoff <duration>", "the longest wait before a failed pass is tried again", duration, "30s"),
    toggle("--enable-management-policies", "honour spec.managementPolicies", true),
    option("--metrics-bind-address <address>", "where to serve /metrics and /healthz", address, ":8080"),
    option("--engine-home-after <duration>", "how long an engine node may be NotReady", duration, "2m"),
    option("--engine-return-after <duration>", "how long it must be stable again", duration, "5m"),
  ];
  const command = new Command("provider-nodejoin").description("Joins SSH hosts to this cluster as nodes.");
  return options.reduce((all, next) => all.addOption(next), command);
}
