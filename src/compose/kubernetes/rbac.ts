/** Roles and their bindings, which a policy may allow in `manifests`. */
import type * as Rbac from "kubernetes-models/rbac.authorization.k8s.io/v1";
import { oneOf, subdomain } from "./formats.ts";
import { checked, missing, notValid, rule, type Rules } from "./rule.ts";

const GROUP = "rbac.authorization.k8s.io";

export const rbacRules: Rules = {
  [`${GROUP}/v1/PolicyRule`]: rule<Rbac.IPolicyRule>({
    required: ["verbs"],
    *check({ nonResourceURLs, apiGroups, resources }) {
      if (nonResourceURLs?.length) return;
      if (!apiGroups?.length) yield missing(["apiGroups"], 'list them, with "" for the core group');
      if (!resources?.length) yield missing(["resources"]);
    },
  }),
  [`${GROUP}/v1/RoleRef`]: rule<Rbac.IRoleRef>({
    formats: { apiGroup: oneOf(GROUP), kind: oneOf("Role", "ClusterRole") },
  }),
  [`${GROUP}/v1/Subject`]: rule<Rbac.ISubject>({
    formats: { kind: oneOf("ServiceAccount", "User", "Group") },
    *check({ kind, name, apiGroup }) {
      const isAccount = kind === "ServiceAccount";
      if (isAccount) yield* checked(["name"], name, subdomain);
      if (apiGroup && (isAccount || apiGroup !== GROUP)) yield notValid(["apiGroup"], "remove it");
    },
  }),
};
