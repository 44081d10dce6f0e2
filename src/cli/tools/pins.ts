/** The programs that are fetched if they are not installed. Each digest is the one published with that release. */

export const PLATFORMS = ["linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64"] as const;
export type Platform = (typeof PLATFORMS)[number];

export interface Pin {
  readonly name: string;
  readonly version: string;
  /** Its download. A mirror has the same file at `<name>/<version>/`. */
  url(version: string, platform: Platform): string;
  /** The program's path in the download, if that is an archive. */
  inArchive?(platform: Platform): string;
  readonly sha256: Readonly<Record<Platform, string>>;
}

export const KIND: Pin = {
  name: "kind",
  version: "v0.33.0",
  url: (version, platform) => `https://github.com/kubernetes-sigs/kind/releases/download/${version}/kind-${platform}`,
  sha256: {
    "linux-amd64": "aee6151561422756b764a4ae28e7f44cda5af5a9eead3cc9985112b1de8d8e0d",
    "linux-arm64": "20022bee6cfcd5086cb7234d218e3454e6090022f2a8f55d1fa7fcf42c3867a2",
    "darwin-amd64": "5a99f26f57246dc9319dd294803313197a0f34d33c525b3ea8b655db5916ece0",
    "darwin-arm64": "0c8c7dbe5e23594a198b786c4bc13dacc101fa6196b0cb0b23a1ca44e61f4b4f",
  },
};

/** The version that is tested. */
export const KIND_NODE_IMAGE = "kindest/node:v1.34.3";

export const HELM: Pin = {
  name: "helm",
  version: "v4.2.3",
  url: (version, platform) => `https://get.helm.sh/helm-${version}-${platform}.tar.gz`,
  inArchive: (platform) => `${platform}/helm`,
  sha256: {
    "linux-amd64": "e9b88b4ee95b18c706839c28d3a0220e5bc470e9cd9262410c90793c45ff8b7c",
    "linux-arm64": "21abd9354d39b2cd79a8d76be6912cd137a983cbf997193503fb8a6a6e2f2785",
    "darwin-amd64": "ff3ac86755a45f3422473bc1200776aac0fe04c5766abe6ca66699f7b564b23b",
    "darwin-arm64": "048ecf5ad3160f83d918f9fe945238d2132b079640f7b106175331c25f242c64",
  },
};

export const BUILDX: Pin = {
  name: "buildx",
  version: "v0.36.1",
  url: (version, platform) =>
    `https://github.com/docker/buildx/releases/download/${version}/buildx-${version}.${platform}`,
  sha256: {
    "linux-amd64": "48af8a397ebd60178778bf63611dbcebe5f5e7a9be90eb9147b24b9587455778",
    "linux-arm64": "5d0cafd9d16afe1a0f0d9529885344ace2cc99efdd531b6c783c5455a6001569",
    "darwin-amd64": "52a39ee4012d18f83373656712102ebda55656121dcdabbbb1ccfbd41b7debe8",
    "darwin-arm64": "214cdc36788602862dbc82b523d58648b4585c7b0ff95218b0817c44db5573d7",
  },
};

export const COMPOSE: Pin = {
  name: "docker-compose",
  version: "v5.5.1",
  url: (version, platform) =>
    `https://github.com/docker/compose/releases/download/${version}/docker-compose-${platform.replace("amd64", "x86_64").replace("arm64", "aarch64")}`,
  sha256: {
    "linux-amd64": "db1889184726840f75c4f9c001048430d4f25b3be3cb084d3ddd762bc0aed576",
    "linux-arm64": "732e3a84c1a0f67256ce80bc2598a24546b10ca05f9faa97efceb1171ece2ef7",
    "darwin-amd64": "a264d61e824bf08a78867e59cdf32eb09f0aee9ecdf9f6ebfa43f76dc52880f1",
    "darwin-arm64": "998735c9b6fe68a4f05895e6ea73d71ad06f9fc7046383ad89e47346781b6af5",
  },
};
