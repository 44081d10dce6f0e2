# For the kuttl test. With no nodes to borrow, it runs on the test cluster's own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
nameSuffix: -ci
transformers: [../../naming]
images:
  - {name: registry.example.com/shop/api, newTag: ci}
patches:
  - target: {kind: XDevEnvironment}
    patch: |
      - {op: remove, path: /spec/nodesFrom}
      - {op: add, path: /spec/reclaimPolicy, value: Delete}
