# The kuttl test in tests/, for Chainsaw: chainsaw test chainsaw
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: shop
spec:
  timeouts: {assert: 5m, exec: 5m}
  steps:
    - try:
        - command: {entrypoint: kubectl, args: [apply, -k, ../environments/ci]}
        - assert:
            resource:
              apiVersion: devenv.crossplane.io/v1alpha1
              kind: XDevEnvironment
              metadata: {name: shop-ci}
              status:
                workloadsReady: 2/2
                (conditions[?type == 'Ready']): [{status: "True"}]
        - command:
            entrypoint: kubectl
            args: [get, --raw, "/api/v1/namespaces/shop-ci/services/api:80/proxy/index.txt"]
            check:
              (contains($stdout, 'Hello')): true
      finally:
        - command: {entrypoint: kubectl, args: [delete, -k, ../environments/ci, --cascade=foreground]}
