# Adds these keys to Argo CD's own settings, and leaves the rest alone:
#   kubectl apply --server-side --field-manager devenv-health -k argocd/health
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: argocd-cm
    namespace: argocd
    options: {disableNameSuffixHash: true}
    files:
      - resource.customizations.health.devenv.crossplane.io_DevEnvironment=environment.lua
      - resource.customizations.health.devenv.crossplane.io_XDevEnvironment=environment.lua
      - resource.customizations.health.nodejoin.crossplane.io_NodeJoin=managed.lua
      - resource.customizations.health.nodejoin.crossplane.io_EnginePlacement=managed.lua
      - resource.customizations.health.nodejoin.crossplane.io_PodPlacement=managed.lua
      - resource.customizations.health.nodejoin.crossplane.io_VolumeMove=managed.lua
      - resource.customizations.health.pkg.crossplane.io_Provider=package.lua
      - resource.customizations.health.pkg.crossplane.io_Function=package.lua
      - resource.customizations.health.pkg.crossplane.io_Configuration=package.lua
      - resource.customizations.health.argoproj.io_Application=application.lua
