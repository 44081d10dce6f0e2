// How every program is bundled, and with them the baseline that the function is measured against.
import type { BuildOptions, Plugin } from "esbuild";

/** Each library that asks for one of these falls back to JavaScript, so one bundle serves every architecture. */
const withoutAddons: Plugin = {
  name: "without-addons",
  setup(bundler) {
    bundler.onResolve({ filter: /\.node$|^(cpu-features|bufferutil|utf-8-validate)$/ }, ({ path }) => ({
      path,
      namespace: "addon",
    }));
    bundler.onLoad({ filter: /./, namespace: "addon" }, () => ({
      contents: 'throw new Error("Native addons are not bundled");',
    }));
  },
};

export const BUNDLE_OPTIONS = {
  bundle: true,
  platform: "node",
  format: "esm",
  target: "node20.19",
  // Names stay, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  // Bundled CommonJS expects `require`, `__dirname` and `__filename`. Its deprecation warnings are of no use to users.
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);process.noDeprecation=true;',
  },
  define: { __dirname: "import.meta.dirname", __filename: "import.meta.filename" },
  plugins: [withoutAddons],
} satisfies BuildOptions;
