/** The flags of `install` and `uninstall`. The release script shares some of them. */
import { type Command, InvalidArgumentError, Option } from "commander";
import type { ProviderSettings } from "../../api/provider-config.ts";
import { PROXY_URL } from "../../api/proxy.ts";
import type { ChartOptions } from "../installation/crossplane.ts";
import {
  DEFAULT_CROSSPLANE_NAMESPACE,
  DEFAULT_CROSSPLANE_VERSION,
  DEFAULT_REGISTRY_IMAGE,
} from "../installation/defaults.ts";
import type { HostOptions } from "../installation/settings.ts";
import {
  type ChangeOptions,
  commaList,
  dryRunOption,
  imageReference,
  matching,
  repeated,
  timeoutOption,
  withClusterOptions,
} from "../options.ts";

export interface BuildOptions {
  readonly baseImage?: string;
  readonly aptMirror?: string;
  readonly containerdSource?: string;
  readonly toolSource?: string;
  readonly agentPlatform?: string[];
  readonly policy?: string;
}

export interface InstallOptions extends ChangeOptions, BuildOptions, HostOptions, ChartOptions {
  readonly registry?: string;
  readonly registryImage?: string;
  readonly reset?: boolean;
}

const checkedUrl = matching(/^https?:\/\/[^\s/]\S*$/, "Give a URL that starts with http:// or https://.");
const url = (value: string): string => checkedUrl(value).replace(/\/+$/, "");

const proxyUrl = matching(PROXY_URL, "Give a URL with no path and no login, such as http://proxy.example.com:3128.");

// Crossplane refuses a package whose host has no dot.
const checkedRegistry = matching(
  /^[a-z0-9-]+(\.[a-z0-9-]+)+(:\d+)?(\/[a-z0-9][a-z0-9._-]*)*\/?$/,
  "Give a host name with a dot, and optionally a port and a path, in lower case and with no scheme: registry.example.com/team.",
);
export const registry = (value: string): string => checkedRegistry(value).replace(/\/$/, "");

const platform = matching(/^(linux\/)?(amd64|arm64)$/, "Choose from linux/amd64 and linux/arm64, separated by commas.");

/** A flag whose value is parsed into a list of architectures. */
export const platformOption = (flag: string, description: string): Option =>
  new Option(`${flag} <platforms>`, description).argParser((value: string, earlier: string[] | undefined) => [
    ...(earlier ?? []),
    ...value.split(",").map((name) => platform(name.trim()).replace("linux/", "")),
  ]);

function registryMirror(
  value: string,
  earlier: ProviderSettings["registryMirrors"] = [],
): ProviderSettings["registryMirrors"] {
  const [, name, endpoint] = /^([a-zA-Z0-9][a-zA-Z0-9.:-]*)=(.*)$/.exec(value) ?? [];
  if (!name || !endpoint)
    throw new InvalidArgumentError("Give REGISTRY=URL, such as docker.io=https://mirror.example.com.");
  const known = earlier.find((mirror) => mirror.registry === name)?.endpoints ?? [];
  return [
    ...earlier.filter((mirror) => mirror.registry !== name),
    { registry: name, endpoints: [...known, url(endpoint)] },
  ];
}

/** The flags that `install` and the release script share. */
export const withArtifactOptions = (command: Command): Command =>
  command
    .optionsGroup("Images and packages:")
    .option("--policy <file>", "the platform team's policy, built into the Composition")
    .option("--base-image <image>", "the base of every image (default: node:24-trixie-slim)", imageReference)
    .option("--apt-mirror <url>", "a Debian repository to build the gateway and the agent from", url)
    .option("--containerd-source <url>", "a mirror of containerd's release downloads", url)
    .option("--tool-source <url>", "a mirror of the programs that are fetched if they are not installed", url)
    .optionsGroup("Joined nodes (saved in the default ProviderConfig):")
    .option("--pause-image <image>", "their sandbox image", imageReference)
    .option("--node-binary-source <url>", "a mirror of https://dl.k8s.io/release", url)
    .option("--k3s-source <url>", "a mirror of k3s's release downloads, for k3s and k3d clusters", url)
    .option("--registry-mirror <registry=url>", "a mirror for them to pull from; repeatable", registryMirror)
    .option("--http-proxy <url>", "the proxy through which they download", proxyUrl)
    .option("--without-proxy <a,b>", "names, domains and ranges that they reach directly", commaList)
    .addOption(
      new Option("--agent-image-delivery <how>", "send the agent image over SSH, or let hosts pull it").choices([
        "Stream",
        "Pull",
      ]),
    );

/** The flags that `install` and `up` share. */
export function withInstallOptions(install: Command): Command {
  install
    .optionsGroup("Images and packages:")
    .option("--registry <host/path>", "push here instead of running a registry in the cluster", registry)
    .option(
      "--registry-image <image>",
      `the image of the built-in registry (default: ${DEFAULT_REGISTRY_IMAGE})`,
      imageReference,
    )
    .addOption(
      platformOption(
        "--agent-platform",
        "platforms to build the agent and the function for, besides linux/amd64 and the cluster's own",
      ),
    );
  return withArtifactOptions(install)
    .optionsGroup("Crossplane, if it is missing:")
    .option("--crossplane-chart <chart>", "a path, URL or Helm reference (default: Crossplane's stable chart)")
    .option("--crossplane-version <version>", `the chart's version (default: ${DEFAULT_CROSSPLANE_VERSION})`)
    .option("--crossplane-image <image>", "its image, with a tag or digest", imageReference)
    .option("--crossplane-set <key=value>", "a Helm value; repeatable", repeated)
    .option("--crossplane-values <file>", "a file of Helm values; repeatable", repeated);
}

export function registerInstallCommands(program: Command): void {
  const install = program.command("install").description("install into the cluster, or upgrade what is there");
  withClusterOptions(install, `where to put Crossplane if it is missing (default: ${DEFAULT_CROSSPLANE_NAMESPACE})`)
    .addOption(dryRunOption())
    .addOption(timeoutOption("10m"))
    .option("--reset", "forget the image, registry and policy flags of earlier runs");
  withInstallOptions(install).action(async (options: InstallOptions) => {
    await (await import("./install.ts")).install(options);
  });

  withClusterOptions(program.command("uninstall").description("remove what install made"), "accepted, and not needed")
    .addOption(dryRunOption())
    .addOption(timeoutOption("5m"))
    .action(async (options: ChangeOptions) => {
      await (await import("./uninstall.ts")).uninstall(options);
    });
}
