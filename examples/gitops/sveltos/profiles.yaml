# The pool and staging, for clusters that Sveltos manages and that have crossplane-devenv. Sveltos reads Git through
# Flux's GitRepository, in flux/repository.yaml. A pool's hosts can join only one cluster, so label just one.
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: pool
spec:
  clusterSelector: {matchLabels: {example.com/holds: environments}}
  syncMode: Continuous
  kustomizationRefs:
    - {kind: GitRepository, namespace: flux-system, name: environments, path: environments/pool}
  validateHealths:
    - name: environments-ready
      featureID: Kustomize
      group: devenv.crossplane.io
      version: v1alpha1
      kind: XDevEnvironment
      script: |
        function evaluate()
          local status = obj.status or {}
          for _, condition in ipairs(status.conditions or {}) do
            if condition.type == "Ready" and condition.status == "True" then
              return {healthy = condition.observedGeneration == obj.metadata.generation, message = ""}
            end
          end
          return {healthy = false, message = status.message or "Not ready yet"}
        end
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: staging
spec:
  dependsOn: [pool]
  clusterSelector: {matchLabels: {example.com/holds: environments}}
  syncMode: Continuous
  kustomizationRefs:
    - {kind: GitRepository, namespace: flux-system, name: environments, path: environments/staging}
