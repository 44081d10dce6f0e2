# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: providerconfigs.nodejoin.crossplane.io
spec:
  group: nodejoin.crossplane.io
  names:
    kind: ProviderConfig
    listKind: ProviderConfigList
    plural: providerconfigs
    singular: providerconfig
    categories:
      - crossplane
  scope: Cluster
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: TUNNEL-RANGE
          type: string
          jsonPath: .spec.tunnelRange
        - name: USERS
          type: integer
          jsonPath: .status.users
        - name: AGE
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: Settings shared by NodeJoins. Every one has a default.
          type: object
          properties:
            apiVersion:
              description: The object's API version.
              type: string
            kind:
              description: The object's kind.
              type: string
            metadata:
              type: object
            spec:
              description: What is wanted.
              type: object
              default: {}
              properties:
                tunnelRange:
                  description: The IPv4 range, from /16 to /28, that gives joined nodes their addresses. Half of it is for probes.
                  type: string
                  default: 10.222.0.0/16
                  pattern: ^(\d{1,3}\.){3}\d{1,3}\/(1[6-9]|2[0-8])$
                agentImage:
                  description: The agent image. By default, the one installed with the provider.
                  type: string
                agentImageDelivery:
                  description: "`Stream` sends the agent image over SSH. With `Pull`, hosts fetch it from its registry."
                  type: string
                  default: Stream
                  enum:
                    - Stream
                    - Pull
                nodeBinarySource:
                  description: Where hosts download `<version>/bin/linux/<arch>/kubelet` and its `.sha256`.
                  type: string
                  default: https://dl.k8s.io/release
                k3sSource:
                  description: For k3s clusters, where hosts download `<version>/k3s` and `<version>/sha256sum-<arch>.txt`.
                  type: string
                  default: https://github.com/k3s-io/k3s/releases/download
                pauseImage:
                  description: The sandbox image of joined nodes.
                  type: string
                  default: registry.k8s.io/pause:3.10
                registryMirrors:
                  description: Registry mirrors for joined nodes.
                  type: array
                  default: []
                  items:
                    type: object
                    properties:
                      registry:
                        description: A registry as images name it, such as `docker.io`.
                        type: string
                        pattern: ^[a-zA-Z0-9][a-zA-Z0-9.:-]*$
                      endpoints:
                        description: URLs to try first, in order.
                        type: array
                        minItems: 1
                        items:
                          type: string
                    required:
                      - registry
                      - endpoints
                httpProxy:
                  description: The proxy through which hosts fetch Docker, the kubelet and images. Its URL may hold no login.
                  type: string
                  pattern: ^https?:\/\/[^\s/@]+\/?$
                noProxy:
                  description: Names, domains and ranges that hosts reach directly, besides the cluster's own.
                  type: array
                  items:
                    type: string
                    pattern: ^[^\s,]+$
                allowedHostRanges:
                  description: If any are given, hosts must lie in these ranges. Loopback and link-local hosts need to be listed.
                  type: array
                  default: []
                  items:
                    type: string
                leaveTimeoutSeconds:
                  description: How long a leaving node waits for an unreachable host before giving up on cleaning it.
                  type: integer
                  default: 300
                  minimum: 1
                  maximum: 1800
            status:
              description: What was last seen.
              type: object
              properties:
                users:
                  description: How many managed resources use this ProviderConfig.
                  type: integer
