import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

const edges = ["function", "provider", "cli", "gateway", "relay", "copier", "agent"];
const middle = ["compose", "host", "mesh"];

/** Imports point one way: edges, then the middle, then `kube` and `api`. */
const mayNotImport = (folders, forbidden) => ({
  files: folders.map((folder) => `src/${folder}/**`),
  rules: {
    "no-restricted-imports": ["error", { patterns: [{ regex: `^(\\.\\./)+(${forbidden.join("|")})/` }] }],
  },
});

export default defineConfig(
  { ignores: ["dist", "release"] },
  js.configs.recommended,
  typescript.configs.strict,
  {
    files: ["src/**/*.ts", "scripts/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  { rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }] } },
  {
    files: ["src/**"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: 'ImportDeclaration[source.value="zod"][importKind="value"] > ImportSpecifier',
          message: "Use `import * as z`, or the bundles keep all of zod, with every translation.",
        },
      ],
    },
  },
  { files: ["test/**"], rules: { "@typescript-eslint/no-non-null-assertion": "off" } },
  mayNotImport(middle, edges),
  mayNotImport(["api", "async", "http", "kube", "oci", "telemetry"], [...edges, ...middle]),
  {
    // A join's plan is pure: it cannot wait for a call, or read a clock or the process.
    files: ["plan", "situation", "limits", "fleet/{upgrade,recovery,path-verdict}", "cluster/node-patch"].map(
      (name) => `src/provider/node-join/${name}.ts`,
    ),
    rules: {
      "no-restricted-syntax": ["error", "AwaitExpression", ":function[async=true]", "VariableDeclaration[kind=let]"],
      "no-restricted-globals": ["error", "Date", "Promise", "fetch", "performance", "process", "setTimeout"],
      "no-restricted-imports": ["error", { patterns: [{ regex: "^node:|/(execute|survey|metrics|client)\\.ts$" }] }],
    },
  },
);
