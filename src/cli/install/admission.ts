import { EDIT_ROLE } from "../../api/access.ts";
import type { Policy } from "../../api/policy.ts";
import { ADMISSION_BINDINGS, ADMISSION_POLICIES, CLAIM_GROUP, type Manifest, manifest } from "./kinds.ts";
import { MANAGE_NODES } from "./rbac.ts";
import { CLAIMS } from "../status/environments.ts";

const NAME = "crossplane-devenv-claims";

const isNew = (field: string): string =>
  `(has(object.spec.${field}) && (oldObject == null || !has(oldObject.spec.${field}) || oldObject.spec.${field} != object.spec.${field}))`;

const unlessAdministrator = (forbidden: string, message: string): object => ({
  expression: `!(${forbidden}) || authorizer.group('${CLAIM_GROUP}').resource('xdevenvironments').check('update').allowed()`,
  reason: "Forbidden",
  message,
});

const SPEC_CHANGED = "(oldObject == null || !has(oldObject.spec) || oldObject.spec != object.spec)";

/** What must hold once the policy has opened Claims to the built-in roles. */
function* sharingRules({ access, nodes }: Policy): Iterable<object> {
  const trusted = [...new Set([...nodes.namespaces, ...nodes.engineNamespaces])];
  if (access.edit && trusted.length > 0) {
    const holdsRole = `authorizer.group('${CLAIM_GROUP}').resource('${CLAIMS.plural}').namespace(request.namespace).check('${MANAGE_NODES}').allowed()`;
    yield {
      expression: `!(request.namespace in ${JSON.stringify(trusted)}) || !${SPEC_CHANGED} || ${holdsRole}`,
      reason: "Forbidden",
      message: `Claims in this namespace may add nodes or use the engine, so editing the namespace is not enough. Ask an administrator for the ClusterRole ${EDIT_ROLE}`,
    };
  }
  // The function would refuse the Secret too, but only once the Claim is stored and can be read.
  if (access.view) {
    yield {
      expression: `!${isNew("manifests")} || object.spec.manifests.all(each, !has(each.kind) || each.kind != 'Secret')`,
      reason: "Forbidden",
      message:
        "Whoever may view this namespace can read its Claims. Take the Secret out of spec.manifests, and create it separately",
    };
  }
}

/** Crossplane's own fields on a Claim reach past its namespace and the policy, and the function never gets a say. */
export const admissionObjects = (policy: Policy): Manifest[] => [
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
          ...sharingRules(policy),
        ],
      },
    },
  ),
  manifest(ADMISSION_BINDINGS, { name: NAME }, { spec: { policyName: NAME, validationActions: ["Deny"] } }),
];
