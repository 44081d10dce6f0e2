import { stringify } from "yaml";
import { composition, definition, editorSchema } from "./configuration.ts";
import { crd, policyKind, providerKinds, type CustomKind } from "./crds.ts";
import { referencePage, troubleshootingPage } from "./docs.ts";
import { scriptModule } from "./scripts.ts";
import { kubernetesSchemas } from "./kubernetes-schemas.ts";

const yaml = (object: object): string =>
  "# Generated from src/api by `npm run generate`.\n" +
  stringify(object, { aliasDuplicateObjects: false, lineWidth: 0, compat: "yaml-1.1" });

const crdFile = (folder: string, kind: CustomKind): [string, string] => [
  `${folder}/${kind.group}_${kind.plural}.yaml`,
  yaml(crd(kind)),
];

const scriptFile = (path: string, constant: string): [string, string] => [
  `${path}.generated.ts`,
  scriptModule(`${path}.sh`, constant),
];

const builtInSchemas = await kubernetesSchemas();

/** Every generated file, by its path from the repository's root. */
export const generatedFiles = (): Map<string, string> =>
  new Map([
    ["apis/definition.yaml", yaml(definition())],
    ["apis/composition.yaml", yaml(composition())],
    ["apis/devenvironment.schema.json", `${JSON.stringify(editorSchema(), null, 2)}\n`],
    ...providerKinds.map((kind) => crdFile("package/provider/crds", kind)),
    crdFile("package/function/input", policyKind),
    scriptFile("src/compose/volumes/check-volumes", "CHECK_VOLUMES"),
    scriptFile("src/compose/presets/keep-snapshot", "KEEP_SNAPSHOT"),
    scriptFile("src/compose/presets/require-password", "REQUIRE_PASSWORD"),
    ["src/compose/kubernetes/schemas.json", builtInSchemas],
    ["docs/reference.md", referencePage()],
    ["docs/troubleshooting.md", troubleshootingPage()],
  ]);
