import { ADMISSION_BINDINGS, ADMISSION_POLICIES, CLAIM_GROUP, type Manifest, manifest } from "./kinds.ts";
import { CLAIMS } from "../status/environments.ts";

const NAME = "crossplane-devenv-claims";

const isNew = (field: string): string =>
  `(has(object.spec.${field}) && (oldObject == null || !has(oldObject.spec.${field}) || oldObject.spec.${field} != object.spec.${field}))`;

const unlessAdministrator = (forbidden: string, message: string): object => ({
  expression: `!(${forbidden}) || authorizer.group('${CLAIM_GROUP}').resource('xdevenvironments').check('update').allowed()`,
  reason: "Forbidden",
  message,
});

/** Crossplane's own fields on a Claim reach past its namespace and the policy, and the function never gets a say. */
export const admissionObjects = (): Manifest[] => [
  manifest(
    ADMISSION_POLICIES,
    { name: NAME },
    {
      spec: {
        matchConstraints: {
          resourceRules: [
            {
              apiGroups: [CLAIM_GROUP],
              apiVersions: ["*"],
              resources: [CLAIMS.plural],
              operations: ["CREATE", "UPDATE"],
            },
          ],
        },
        matchConditions: [{ name: "has-spec", expression: "has(object.spec)" }],
        validations: [
          unlessAdministrator(
            isNew("resourceRef"),
            "spec.resourceRef would bind this Claim to an existing environment, and delete that with it. Leave it out",
          ),
          unlessAdministrator(
            `${isNew("compositionRevisionSelector")} || (object.spec.?compositionUpdatePolicy.orValue('') == 'Manual' && (${isNew("compositionUpdatePolicy")} || ${isNew("compositionRevisionRef")}))`,
            "A Claim may not choose a revision of the Composition, as an earlier one may hold a looser policy. Leave out spec.compositionUpdatePolicy and spec.compositionRevisionSelector",
          ),
        ],
      },
    },
  ),
  manifest(ADMISSION_BINDINGS, { name: NAME }, { spec: { policyName: NAME, validationActions: ["Deny"] } }),
];
