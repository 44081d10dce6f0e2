# For a shared cluster: the platform team owns the nodes, and everyone else borrows them.
#   kubectl devenv validate --policy examples/policy/strict.yaml examples/preview.yaml
#   kubectl devenv install --policy examples/policy/strict.yaml
apiVersion: devenv.fn.crossplane.io/v1alpha1
kind: Policy
# Safe with the settings below. In `platform`, a Claim still takes the ClusterRole crossplane-devenv:edit.
access:
  edit: true
  view: true
nodes:
  namespaces: [platform]
  engineNamespaces: [platform]
packages:
  allowed: []
  runtimeConfigs: []
  pullSecrets: []
manifests:
  allowedKinds: [ConfigMap, Ingress.networking.k8s.io]
workloads:
  allowPrivileged: false
  allowHostPaths: false
  allowTolerations: false
limits:
  nodes: 20
  workloads: 60
  replicas: 3
  manifests: 20
