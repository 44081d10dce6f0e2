# One for each pull request. The ApplicationSet sets the suffix and the image.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
nameSuffix: -pr-0
transformers: [../../naming]
patches:
  - target: {kind: XDevEnvironment}
    patch: |
      - {op: add, path: /spec/suspendAfter, value: 2d}
      - {op: add, path: /spec/reclaimPolicy, value: Delete}
  # A preview's namespace goes with it.
  - target: {kind: Namespace}
    patch: |
      - {op: remove, path: /metadata/annotations}
