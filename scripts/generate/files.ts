import { stringify } from "yaml";
import { composition, definition, editorSchema } from "./configuration.ts";
import { crd, policyKind, providerKinds, type CustomKind } from "./crds.ts";
import { referencePage, troubleshootingPage } from "./docs.ts";
import { scriptModule } from "./scripts.ts";

const yaml = (object: object): string =>
  "# Generated from src/api by `npm run generate`.\n" +
  stringify(object, { aliasDuplicateObjects: false, lineWidth: 0, compat: "yaml-1.1" });

const crdFile = (folder: string, kind: CustomKind): [string, string] => [
  `${folder}/${kind.group}_${kind.plural}.yaml`,
  yaml(crd(kind)),
];

const CHECK_VOLUMES = "src/compose/volumes/check-volumes";

/** Every generated file, by its path from the repository's root. */
export const generatedFiles = (): Map<string, string> =>
  new Map([
    ["apis/definition.yaml", yaml(definition())],
    ["apis/composition.yaml", yaml(composition())],
    ["apis/devenvironment.schema.json", `${JSON.stringify(editorSchema(), null, 2)}\n`],
    ...providerKinds.map((kind) => crdFile("package/provider/crds", kind)),
    crdFile("package/function/input", policyKind),
    [`${CHECK_VOLUMES}.generated.ts`, scriptModule(`${CHECK_VOLUMES}.sh`, "CHECK_VOLUMES")],
    ["docs/reference.md", referencePage()],
    ["docs/troubleshooting.md", troubleshootingPage()],
  ]);
