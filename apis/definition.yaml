# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata:
  name: xdevenvironments.devenv.crossplane.io
spec:
  group: devenv.crossplane.io
  names:
    kind: XDevEnvironment
    plural: xdevenvironments
    shortNames:
      - xdevenv
  claimNames:
    kind: DevEnvironment
    plural: devenvironments
    shortNames:
      - devenv
  defaultCompositionRef:
    name: devenv
  defaultCompositeDeletePolicy: Foreground
  versions:
    - name: v1alpha1
      served: true
      referenceable: true
      additionalPrinterColumns:
        - name: NODES
          type: string
          jsonPath: .status.nodesReady
        - name: WORKLOADS
          type: string
          jsonPath: .status.workloadsReady
        - name: REASON
          type: string
          jsonPath: .status.reason
        - name: MESSAGE
          type: string
          jsonPath: .status.message
          priority: 1
      schema:
        openAPIV3Schema:
          description: SSH-reachable hosts joined as nodes of this cluster, and what runs on them.
          type: object
          properties:
            spec:
              description: Hosts to join, packages to install and workloads to run.
              type: object
              properties:
                ssh:
                  description: How to log in to every host.
                  type: object
                  properties:
                    user:
                      description: "The user to log in as: root, or one who may use sudo."
                      type: string
                      default: root
                      maxLength: 256
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[^-\s:][^\s:]*$')
                          message: use a login name with no spaces or ':'
                    port:
                      description: The SSH port.
                      type: integer
                      default: 22
                      minimum: 1
                      maximum: 65535
                    secretName:
                      description: A Secret with `ssh-privatekey`, `passphrase`, `password`, `sudo-password` or `known_hosts`.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: "use the bare name of an object in the environment's own namespace: lower-case letters, digits, '-' and '.'"
                    hostKeys:
                      description: The host's SSH keys, as SHA256 fingerprints or public keys. With none, the first one seen is pinned.
                      type: array
                      maxItems: 128
                      items:
                        type: string
                        maxLength: 4096
                    jump:
                      description: A host to connect through.
                      type: object
                      properties:
                        host:
                          description: The jump host's name or address.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'^(\w[-\w.]*|[0-9A-Fa-f]*(:[0-9A-Fa-f.]*){2,7})$')
                              message: use a bare host name or IP address; the user and port go under ssh
                        user:
                          description: The user on the jump host. The same as on the host by default.
                          type: string
                          maxLength: 256
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[^-\s:][^\s:]*$')
                              message: use a login name with no spaces or ':'
                        port:
                          description: The jump host's SSH port.
                          type: integer
                          default: 22
                          minimum: 1
                          maximum: 65535
                        secretName:
                          description: The jump host's Secret. The same as the host's by default.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: "use the bare name of an object in the environment's own namespace: lower-case letters, digits, '-' and '.'"
                        hostKeys:
                          description: The host's SSH keys, as SHA256 fingerprints or public keys. With none, the first one seen is pinned.
                          type: array
                          maxItems: 128
                          items:
                            type: string
                            maxLength: 4096
                      required:
                        - host
                nodes:
                  description: Hosts to join as nodes.
                  type: array
                  maxItems: 100
                  items:
                    type: object
                    properties:
                      name:
                        description: The Node is named `<name>.<claim>.<namespace>`.
                        type: string
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                            message: use lower-case letters, digits and '-', starting and ending with a letter or digit
                      host:
                        description: The host's name or address.
                        type: string
                        maxLength: 253
                        x-kubernetes-validations:
                          - rule: self.matches(r'^(\w[-\w.]*|[0-9A-Fa-f]*(:[0-9A-Fa-f.]*){2,7})$')
                            message: use a bare host name or IP address; the user and port go under ssh
                      hostFrom:
                        description: Where to read the host's name or address, instead of `host`.
                        type: object
                        properties:
                          secretKeyRef:
                            description: A key of a Secret in the environment's namespace.
                            type: object
                            properties:
                              name:
                                description: The Secret's name.
                                type: string
                                maxLength: 253
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                    message: "use the bare name of an object in the environment's own namespace: lower-case letters, digits, '-' and '.'"
                              key:
                                description: The key that holds the host.
                                type: string
                                minLength: 1
                            required:
                              - name
                              - key
                        required:
                          - secretKeyRef
                      ssh:
                        description: Overrides `spec.ssh`, field by field.
                        type: object
                        properties:
                          user:
                            description: "The user to log in as: root, or one who may use sudo."
                            type: string
                            maxLength: 256
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[^-\s:][^\s:]*$')
                                message: use a login name with no spaces or ':'
                          port:
                            description: The SSH port.
                            type: integer
                            minimum: 1
                            maximum: 65535
                          secretName:
                            description: A Secret with `ssh-privatekey`, `passphrase`, `password`, `sudo-password` or `known_hosts`.
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                message: "use the bare name of an object in the environment's own namespace: lower-case letters, digits, '-' and '.'"
                          hostKeys:
                            description: The host's SSH keys, as SHA256 fingerprints or public keys. With none, the first one seen is pinned.
                            type: array
                            maxItems: 128
                            items:
                              type: string
                              maxLength: 4096
                          jump:
                            description: A host to connect through.
                            type: object
                            properties:
                              host:
                                description: The jump host's name or address.
                                type: string
                                maxLength: 253
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^(\w[-\w.]*|[0-9A-Fa-f]*(:[0-9A-Fa-f.]*){2,7})$')
                                    message: use a bare host name or IP address; the user and port go under ssh
                              user:
                                description: The user on the jump host. The same as on the host by default.
                                type: string
                                maxLength: 256
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^[^-\s:][^\s:]*$')
                                    message: use a login name with no spaces or ':'
                              port:
                                description: The jump host's SSH port.
                                type: integer
                                default: 22
                                minimum: 1
                                maximum: 65535
                              secretName:
                                description: The jump host's Secret. The same as the host's by default.
                                type: string
                                maxLength: 253
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                    message: "use the bare name of an object in the environment's own namespace: lower-case letters, digits, '-' and '.'"
                              hostKeys:
                                description: The host's SSH keys, as SHA256 fingerprints or public keys. With none, the first one seen is pinned.
                                type: array
                                maxItems: 128
                                items:
                                  type: string
                                  maxLength: 4096
                            required:
                              - host
                      scopes:
                        description: The scopes whose workloads it runs. `engine` hosts Crossplane.
                        type: array
                        default:
                          - workloads
                        maxItems: 16
                        items:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                              message: use lower-case letters, digits and '-', starting and ending with a letter or digit
                            - rule: self != 'local'
                              message: choose another scope, because local means the cluster's own nodes
                      dedicated:
                        description: Taint the node, so that it takes only this environment's pods.
                        type: boolean
                        default: true
                      cpu:
                        description: The most CPU that the node may use. All of the host's by default.
                        x-kubernetes-preserve-unknown-fields: true
                        pattern: ^(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$
                        minimum: 0
                      memory:
                        description: The most memory that the node may use. All of the host's by default.
                        x-kubernetes-preserve-unknown-fields: true
                        pattern: ^(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$
                        minimum: 0
                      labels:
                        description: Labels for the Node.
                        type: object
                        additionalProperties:
                          type: string
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$
                      taints:
                        description: Taints for the Node.
                        type: array
                        maxItems: 31
                        items:
                          type: object
                          properties:
                            key:
                              description: The taint's key.
                              type: string
                              maxLength: 317
                              pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?\/)?[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$
                            value:
                              description: The taint's value.
                              type: string
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$
                            effect:
                              description: What it does to pods.
                              type: string
                              enum:
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                          required:
                            - key
                            - effect
                      mounts:
                        description: Folders of the host to mount inside the node.
                        type: array
                        maxItems: 32
                        items:
                          type: object
                          properties:
                            hostPath:
                              description: An absolute path on the host.
                              type: string
                              maxLength: 4096
                              pattern: ^\/
                            mountPath:
                              description: Where the node sees it, for `hostPath` volumes.
                              type: string
                              maxLength: 4096
                              pattern: ^\/
                            readOnly:
                              description: Whether the node may only read it.
                              type: boolean
                          required:
                            - hostPath
                            - mountPath
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - mountPath
                      drain:
                        description: Cordon the node and evict its pods while it stays joined.
                        type: boolean
                        default: false
                      reclaimPolicy:
                        description: Whether stored data stays on the host when the node leaves.
                        type: string
                        default: Retain
                        enum:
                          - Retain
                          - Delete
                      adoptData:
                        description: Whether to take this node's data from another cluster that does not answer. Unset, only from one that is gone.
                        type: boolean
                      tunnel:
                        description: How the tunnel reaches the host.
                        type: object
                        properties:
                          endpoint:
                            description: The name or address to send WireGuard to. The SSH host by default.
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                              - rule: self.matches(r'^(\w[-\w.]*|[0-9A-Fa-f]*(:[0-9A-Fa-f.]*){2,7})$')
                                message: use a bare host name or IP address; the user and port go under ssh
                          port:
                            description: The host's UDP port. The first free one from 51820 by default.
                            type: integer
                            minimum: 1
                            maximum: 65535
                          mtu:
                            description: The tunnel's MTU. Measured by default.
                            type: integer
                            minimum: 576
                            maximum: 1420
                    required:
                      - name
                    x-kubernetes-validations:
                      - rule: "(has(self.host) ? 1 : 0) + (has(self.hostFrom) ? 1 : 0) == 1"
                        message: set exactly one of host, hostFrom
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                nodesFrom:
                  description: Environments whose nodes to borrow.
                  type: array
                  maxItems: 16
                  items:
                    type: object
                    properties:
                      name:
                        description: The name of its Claim, or of its XR if it has no Claim.
                        type: string
                        maxLength: 253
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                            message: "use the bare name of an object in the environment's own namespace: lower-case letters, digits, '-' and '.'"
                      namespace:
                        description: Its namespace. This environment's by default.
                        type: string
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                            message: use lower-case letters, digits and '-', starting and ending with a letter or digit
                    required:
                      - name
                shareWith:
                  description: The namespaces that may borrow these nodes. `{}` selects all; unset, none.
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that it must have.
                      type: object
                      additionalProperties:
                        type: string
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$
                    matchExpressions:
                      description: Tests that it must pass.
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            description: The label.
                            type: string
                          operator:
                            description: How to test it.
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            description: The values, for `In` and `NotIn`.
                            type: array
                            items:
                              type: string
                        required:
                          - key
                          - operator
                providers:
                  description: Providers to install. They outlive the environment.
                  type: array
                  maxItems: 50
                  items:
                    type: object
                    properties:
                      package:
                        description: The package, with its registry and a tag or digest.
                        type: string
                        maxLength: 512
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[^./\s]+(\.[^./\s]+)+(\/[^/:@\s]+)+(:[^/:@\s]+|(:[^/:@\s]+)?@sha256:[0-9a-f]{64})$')
                            message: give the registry and a tag or digest, as in xpkg.upbound.io/upbound/provider-aws-s3:v1.14.0
                      packagePullSecrets:
                        description: Secrets, in Crossplane's namespace, for its registry.
                        type: array
                        maxItems: 16
                        items:
                          type: object
                          properties:
                            name:
                              description: Its name.
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                  message: "use the bare name of an object in the environment's own namespace: lower-case letters, digits, '-' and '.'"
                          required:
                            - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - name
                      packagePullPolicy:
                        description: When to pull the package.
                        type: string
                        enum:
                          - Always
                          - IfNotPresent
                          - Never
                      runtimeConfigRef:
                        description: The DeploymentRuntimeConfig to run it with.
                        type: object
                        properties:
                          name:
                            description: Its name.
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                message: "use the bare name of an object in the environment's own namespace: lower-case letters, digits, '-' and '.'"
                        required:
                          - name
                    required:
                      - package
                functions:
                  description: Functions to install. They outlive the environment.
                  type: array
                  maxItems: 50
                  items:
                    type: object
                    properties:
                      package:
                        description: The package, with its registry and a tag or digest.
                        type: string
                        maxLength: 512
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[^./\s]+(\.[^./\s]+)+(\/[^/:@\s]+)+(:[^/:@\s]+|(:[^/:@\s]+)?@sha256:[0-9a-f]{64})$')
                            message: give the registry and a tag or digest, as in xpkg.upbound.io/upbound/provider-aws-s3:v1.14.0
                      packagePullSecrets:
                        description: Secrets, in Crossplane's namespace, for its registry.
                        type: array
                        maxItems: 16
                        items:
                          type: object
                          properties:
                            name:
                              description: Its name.
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                  message: "use the bare name of an object in the environment's own namespace: lower-case letters, digits, '-' and '.'"
                          required:
                            - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - name
                      packagePullPolicy:
                        description: When to pull the package.
                        type: string
                        enum:
                          - Always
                          - IfNotPresent
                          - Never
                      runtimeConfigRef:
                        description: The DeploymentRuntimeConfig to run it with.
                        type: object
                        properties:
                          name:
                            description: Its name.
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                message: "use the bare name of an object in the environment's own namespace: lower-case letters, digits, '-' and '.'"
                        required:
                          - name
                    required:
                      - package
                configurations:
                  description: Configurations to install. They outlive the environment.
                  type: array
                  maxItems: 50
                  items:
                    type: object
                    properties:
                      package:
                        description: The package, with its registry and a tag or digest.
                        type: string
                        maxLength: 512
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[^./\s]+(\.[^./\s]+)+(\/[^/:@\s]+)+(:[^/:@\s]+|(:[^/:@\s]+)?@sha256:[0-9a-f]{64})$')
                            message: give the registry and a tag or digest, as in xpkg.upbound.io/upbound/provider-aws-s3:v1.14.0
                      packagePullSecrets:
                        description: Secrets, in Crossplane's namespace, for its registry.
                        type: array
                        maxItems: 16
                        items:
                          type: object
                          properties:
                            name:
                              description: Its name.
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                  message: "use the bare name of an object in the environment's own namespace: lower-case letters, digits, '-' and '.'"
                          required:
                            - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - name
                      packagePullPolicy:
                        description: When to pull the package.
                        type: string
                        enum:
                          - Always
                          - IfNotPresent
                          - Never
                    required:
                      - package
                workloads:
                  description: Services and jobs to run.
                  type: array
                  maxItems: 600
                  items:
                    type: object
                    properties:
                      name:
                        description: The name of its Deployment, Service and main container.
                        type: string
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z]([-a-z0-9]*[a-z0-9])?$')
                            message: use lower-case letters, digits and '-', starting with a letter, because it names a Service
                      aliases:
                        description: More names to reach it by. Each is a Service.
                        type: array
                        maxItems: 16
                        items:
                          type: string
                          maxLength: 63
                          pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                      preset:
                        description: "Defaults from the policy: `postgres`, `redis`, `rabbitmq`, `nats`, or one that it adds."
                        type: string
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                            message: use lower-case letters, digits and '-', starting and ending with a letter or digit
                      build:
                        description: How `kubectl devenv up` builds its image, which then replaces `image`.
                        type: object
                        properties:
                          context:
                            description: A folder, relative to the Claim's file, or a Git URL.
                            type: string
                            minLength: 1
                          dockerfile:
                            description: Its path in the context. `Dockerfile` by default.
                            type: string
                          target:
                            description: The stage to build. The last by default.
                            type: string
                          args:
                            description: Build arguments.
                            type: object
                            additionalProperties:
                              type: string
                          argsFrom:
                            description: A Secret, in the files given to `up`, with further build arguments.
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                message: "use the bare name of an object in the environment's own namespace: lower-case letters, digits, '-' and '.'"
                        required:
                          - context
                      scope:
                        description: Which nodes run it. `local` means a home node.
                        type: string
                        default: workloads
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                            message: use lower-case letters, digits and '-', starting and ending with a letter or digit
                      replicas:
                        description: How many pods run, or for a Job, must succeed.
                        type: integer
                        default: 1
                        minimum: 0
                        maximum: 10000
                      dependsOn:
                        description: Workloads, and manifests as `Kind/name`, that must be ready or complete before its first start.
                        type: array
                        maxItems: 64
                        items:
                          type: string
                          maxLength: 600
                          pattern: ^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?|[A-Za-z][-A-Za-z0-9.]*\/[^/ ]+)$
                      startsAfter:
                        description: Workloads that must have started before its first start, and need not be ready.
                        type: array
                        maxItems: 64
                        items:
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      portableData:
                        description: Its volumes may follow it to a node of another architecture.
                        type: boolean
                      restartPolicy:
                        description: "`OnFailure` or `Never` makes a Job, which runs once per change of its spec."
                        type: string
                        enum:
                          - Always
                          - OnFailure
                          - Never
                      image:
                        description: The image.
                        type: string
                        maxLength: 512
                        x-kubernetes-validations:
                          - rule: self.matches(r'^\S+$')
                            message: use an image reference with no spaces, such as nginx:1.27
                      imagePullPolicy:
                        description: When to pull the image.
                        type: string
                        enum:
                          - Always
                          - IfNotPresent
                          - Never
                      command:
                        description: Replaces the image's entrypoint.
                        type: array
                        items:
                          type: string
                      args:
                        description: Replaces the image's arguments.
                        type: array
                        items:
                          type: string
                      workingDir:
                        description: The working directory.
                        type: string
                      stdin:
                        description: Keep its standard input open.
                        type: boolean
                      tty:
                        description: Give it a terminal.
                        type: boolean
                      env:
                        description: Environment variables, in order.
                        type: array
                        maxItems: 256
                        items:
                          type: object
                          properties:
                            name:
                              description: The variable's name.
                              type: string
                              minLength: 1
                            value:
                              description: Its value. `$(VAR)` stands for an earlier variable.
                              type: string
                            valueFrom:
                              description: Where to read its value.
                              type: object
                              properties:
                                configMapKeyRef:
                                  description: A key of a ConfigMap.
                                  type: object
                                  properties:
                                    name:
                                      description: Its name.
                                      type: string
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    optional:
                                      description: Start even if it is missing.
                                      type: boolean
                                    key:
                                      description: The key to read.
                                      type: string
                                  required:
                                    - name
                                    - key
                                secretKeyRef:
                                  description: A key of a Secret.
                                  type: object
                                  properties:
                                    name:
                                      description: Its name.
                                      type: string
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    optional:
                                      description: Start even if it is missing.
                                      type: boolean
                                    key:
                                      description: The key to read.
                                      type: string
                                  required:
                                    - name
                                    - key
                                fieldRef:
                                  description: A field of the pod.
                                  type: object
                                  properties:
                                    apiVersion:
                                      description: The version that the path is written for.
                                      type: string
                                    fieldPath:
                                      description: The path, such as `status.podIP`.
                                      type: string
                                  required:
                                    - fieldPath
                                resourceFieldRef:
                                  description: A request or limit of a container.
                                  type: object
                                  properties:
                                    containerName:
                                      description: The container.
                                      type: string
                                    resource:
                                      description: The resource, such as `limits.memory`.
                                      type: string
                                    divisor:
                                      description: The unit.
                                      x-kubernetes-preserve-unknown-fields: true
                                      pattern: ^(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$
                                      minimum: 0
                                  required:
                                    - resource
                          required:
                            - name
                          x-kubernetes-validations:
                            - rule: "!has(self.value) || !has(self.valueFrom)"
                              message: set value or valueFrom, not both
                        x-kubernetes-list-type: atomic
                      envFrom:
                        description: ConfigMaps and Secrets whose keys become variables.
                        type: array
                        maxItems: 32
                        items:
                          type: object
                          properties:
                            prefix:
                              description: Put before each variable's name.
                              type: string
                            configMapRef:
                              description: A ConfigMap.
                              type: object
                              properties:
                                name:
                                  description: Its name.
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                optional:
                                  description: Start even if it is missing.
                                  type: boolean
                              required:
                                - name
                            secretRef:
                              description: A Secret.
                              type: object
                              properties:
                                name:
                                  description: Its name.
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                optional:
                                  description: Start even if it is missing.
                                  type: boolean
                              required:
                                - name
                          x-kubernetes-validations:
                            - rule: "(has(self.configMapRef) ? 1 : 0) + (has(self.secretRef) ? 1 : 0) == 1"
                              message: set exactly one of configMapRef, secretRef
                      resources:
                        description: CPU, memory and other resources.
                        type: object
                        properties:
                          requests:
                            description: What is reserved for the container.
                            type: object
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                              pattern: ^(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$
                              minimum: 0
                          limits:
                            description: The most that it may use.
                            type: object
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                              pattern: ^(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$
                              minimum: 0
                      readinessProbe:
                        description: Decides when it takes traffic, and when dependants start.
                        type: object
                        properties:
                          exec:
                            description: Run a command.
                            type: object
                            properties:
                              command:
                                description: The command, which is not run in a shell.
                                type: array
                                items:
                                  type: string
                            required:
                              - command
                          httpGet:
                            description: Make an HTTP request.
                            type: object
                            properties:
                              port:
                                description: The port's number, or its name in `ports`.
                                x-kubernetes-int-or-string: true
                              host:
                                description: The host. The pod's address by default.
                                type: string
                              path:
                                description: The path.
                                type: string
                              scheme:
                                description: The scheme.
                                type: string
                                enum:
                                  - HTTP
                                  - HTTPS
                              httpHeaders:
                                description: Headers to send.
                                type: array
                                items:
                                  type: object
                                  properties:
                                    name:
                                      description: Its name.
                                      type: string
                                    value:
                                      description: Its value.
                                      type: string
                                  required:
                                    - name
                                    - value
                            required:
                              - port
                          tcpSocket:
                            description: Open a TCP connection.
                            type: object
                            properties:
                              port:
                                description: The port's number, or its name in `ports`.
                                x-kubernetes-int-or-string: true
                              host:
                                description: The host. The pod's address by default.
                                type: string
                            required:
                              - port
                          grpc:
                            description: Call the gRPC health service.
                            type: object
                            properties:
                              port:
                                description: The port.
                                type: integer
                                minimum: 1
                                maximum: 65535
                              service:
                                description: The service to ask about.
                                type: string
                            required:
                              - port
                          initialDelaySeconds:
                            description: The wait before the first try.
                            type: integer
                            minimum: 0
                          periodSeconds:
                            description: The time between tries.
                            type: integer
                            minimum: 0
                          timeoutSeconds:
                            description: How long a try may take.
                            type: integer
                            minimum: 0
                          successThreshold:
                            description: Successes in a row that count as healthy.
                            type: integer
                            minimum: 0
                          failureThreshold:
                            description: Failures in a row that count as unhealthy.
                            type: integer
                            minimum: 0
                          terminationGracePeriodSeconds:
                            description: How long the container has to stop after failing.
                            type: integer
                            minimum: 0
                        x-kubernetes-validations:
                          - rule: "(has(self.exec) ? 1 : 0) + (has(self.httpGet) ? 1 : 0) + (has(self.tcpSocket) ? 1 : 0) + (has(self.grpc) ? 1 : 0) == 1"
                            message: set exactly one of exec, httpGet, tcpSocket, grpc
                      livenessProbe:
                        description: Decides when it is restarted.
                        type: object
                        properties:
                          exec:
                            description: Run a command.
                            type: object
                            properties:
                              command:
                                description: The command, which is not run in a shell.
                                type: array
                                items:
                                  type: string
                            required:
                              - command
                          httpGet:
                            description: Make an HTTP request.
                            type: object
                            properties:
                              port:
                                description: The port's number, or its name in `ports`.
                                x-kubernetes-int-or-string: true
                              host:
                                description: The host. The pod's address by default.
                                type: string
                              path:
                                description: The path.
                                type: string
                              scheme:
                                description: The scheme.
                                type: string
                                enum:
                                  - HTTP
                                  - HTTPS
                              httpHeaders:
                                description: Headers to send.
                                type: array
                                items:
                                  type: object
                                  properties:
                                    name:
                                      description: Its name.
                                      type: string
                                    value:
                                      description: Its value.
                                      type: string
                                  required:
                                    - name
                                    - value
                            required:
                              - port
                          tcpSocket:
                            description: Open a TCP connection.
                            type: object
                            properties:
                              port:
                                description: The port's number, or its name in `ports`.
                                x-kubernetes-int-or-string: true
                              host:
                                description: The host. The pod's address by default.
                                type: string
                            required:
                              - port
                          grpc:
                            description: Call the gRPC health service.
                            type: object
                            properties:
                              port:
                                description: The port.
                                type: integer
                                minimum: 1
                                maximum: 65535
                              service:
                                description: The service to ask about.
                                type: string
                            required:
                              - port
                          initialDelaySeconds:
                            description: The wait before the first try.
                            type: integer
                            minimum: 0
                          periodSeconds:
                            description: The time between tries.
                            type: integer
                            minimum: 0
                          timeoutSeconds:
                            description: How long a try may take.
                            type: integer
                            minimum: 0
                          successThreshold:
                            description: Successes in a row that count as healthy.
                            type: integer
                            minimum: 0
                          failureThreshold:
                            description: Failures in a row that count as unhealthy.
                            type: integer
                            minimum: 0
                          terminationGracePeriodSeconds:
                            description: How long the container has to stop after failing.
                            type: integer
                            minimum: 0
                        x-kubernetes-validations:
                          - rule: "(has(self.exec) ? 1 : 0) + (has(self.httpGet) ? 1 : 0) + (has(self.tcpSocket) ? 1 : 0) + (has(self.grpc) ? 1 : 0) == 1"
                            message: set exactly one of exec, httpGet, tcpSocket, grpc
                      startupProbe:
                        description: Holds back the other probes until it passes.
                        type: object
                        properties:
                          exec:
                            description: Run a command.
                            type: object
                            properties:
                              command:
                                description: The command, which is not run in a shell.
                                type: array
                                items:
                                  type: string
                            required:
                              - command
                          httpGet:
                            description: Make an HTTP request.
                            type: object
                            properties:
                              port:
                                description: The port's number, or its name in `ports`.
                                x-kubernetes-int-or-string: true
                              host:
                                description: The host. The pod's address by default.
                                type: string
                              path:
                                description: The path.
                                type: string
                              scheme:
                                description: The scheme.
                                type: string
                                enum:
                                  - HTTP
                                  - HTTPS
                              httpHeaders:
                                description: Headers to send.
                                type: array
                                items:
                                  type: object
                                  properties:
                                    name:
                                      description: Its name.
                                      type: string
                                    value:
                                      description: Its value.
                                      type: string
                                  required:
                                    - name
                                    - value
                            required:
                              - port
                          tcpSocket:
                            description: Open a TCP connection.
                            type: object
                            properties:
                              port:
                                description: The port's number, or its name in `ports`.
                                x-kubernetes-int-or-string: true
                              host:
                                description: The host. The pod's address by default.
                                type: string
                            required:
                              - port
                          grpc:
                            description: Call the gRPC health service.
                            type: object
                            properties:
                              port:
                                description: The port.
                                type: integer
                                minimum: 1
                                maximum: 65535
                              service:
                                description: The service to ask about.
                                type: string
                            required:
                              - port
                          initialDelaySeconds:
                            description: The wait before the first try.
                            type: integer
                            minimum: 0
                          periodSeconds:
                            description: The time between tries.
                            type: integer
                            minimum: 0
                          timeoutSeconds:
                            description: How long a try may take.
                            type: integer
                            minimum: 0
                          successThreshold:
                            description: Successes in a row that count as healthy.
                            type: integer
                            minimum: 0
                          failureThreshold:
                            description: Failures in a row that count as unhealthy.
                            type: integer
                            minimum: 0
                          terminationGracePeriodSeconds:
                            description: How long the container has to stop after failing.
                            type: integer
                            minimum: 0
                        x-kubernetes-validations:
                          - rule: "(has(self.exec) ? 1 : 0) + (has(self.httpGet) ? 1 : 0) + (has(self.tcpSocket) ? 1 : 0) + (has(self.grpc) ? 1 : 0) == 1"
                            message: set exactly one of exec, httpGet, tcpSocket, grpc
                      securityContext:
                        description: The container's privileges.
                        type: object
                        properties:
                          runAsUser:
                            description: The user id to run as.
                            type: integer
                            minimum: 0
                          runAsGroup:
                            description: The group id to run as.
                            type: integer
                            minimum: 0
                          runAsNonRoot:
                            description: Refuse to start as root.
                            type: boolean
                          seccompProfile:
                            description: The seccomp profile.
                            type: object
                            properties:
                              type:
                                description: The kind of profile.
                                type: string
                                enum:
                                  - RuntimeDefault
                                  - Localhost
                                  - Unconfined
                              localhostProfile:
                                description: The profile on the node, for `Localhost`.
                                type: string
                            required:
                              - type
                          appArmorProfile:
                            description: The AppArmor profile.
                            type: object
                            properties:
                              type:
                                description: The kind of profile.
                                type: string
                                enum:
                                  - RuntimeDefault
                                  - Localhost
                                  - Unconfined
                              localhostProfile:
                                description: The profile on the node, for `Localhost`.
                                type: string
                            required:
                              - type
                          seLinuxOptions:
                            description: The SELinux context.
                            type: object
                            properties:
                              user:
                                description: The SELinux user.
                                type: string
                              role:
                                description: The SELinux role.
                                type: string
                              type:
                                description: The SELinux type.
                                type: string
                              level:
                                description: The SELinux level.
                                type: string
                          privileged:
                            description: Run with every privilege of the node.
                            type: boolean
                          allowPrivilegeEscalation:
                            description: Whether a process may gain more privileges than its parent.
                            type: boolean
                          readOnlyRootFilesystem:
                            description: Mount the image read-only.
                            type: boolean
                          procMount:
                            description: How /proc is mounted.
                            type: string
                            enum:
                              - Default
                              - Unmasked
                          capabilities:
                            description: Linux capabilities.
                            type: object
                            properties:
                              add:
                                description: Capabilities to add.
                                type: array
                                items:
                                  type: string
                              drop:
                                description: Capabilities to drop.
                                type: array
                                items:
                                  type: string
                      volumeMounts:
                        description: Volumes to mount.
                        type: array
                        maxItems: 64
                        items:
                          type: object
                          properties:
                            name:
                              description: The name of one of the workload's volumes.
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            mountPath:
                              description: Where the container sees it.
                              type: string
                              minLength: 1
                            readOnly:
                              description: Whether the container may only read it.
                              type: boolean
                            recursiveReadOnly:
                              description: Whether mounts below it are read-only too.
                              type: string
                              enum:
                                - Disabled
                                - IfPossible
                                - Enabled
                            subPath:
                              description: Mount only this path of the volume.
                              type: string
                            subPathExpr:
                              description: Like `subPath`, with `$(VAR)` expanded.
                              type: string
                            mountPropagation:
                              description: How mounts propagate to and from the node.
                              type: string
                              enum:
                                - None
                                - HostToContainer
                                - Bidirectional
                          required:
                            - name
                            - mountPath
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - mountPath
                      ports:
                        description: The Service's ports. With none it is headless.
                        type: array
                        maxItems: 64
                        items:
                          type: object
                          properties:
                            name:
                              description: The port's name. `<protocol>-<port>` by default.
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            port:
                              description: The Service's port.
                              type: integer
                              minimum: 1
                              maximum: 65535
                            targetPort:
                              description: The port that the container listens on. The same as `port` by default.
                              type: integer
                              minimum: 1
                              maximum: 65535
                            protocol:
                              description: The protocol.
                              type: string
                              default: TCP
                              enum:
                                - TCP
                                - UDP
                                - SCTP
                            appProtocol:
                              description: The application's protocol, such as `http`.
                              type: string
                            localPort:
                              description: The port on your own machine for `kubectl devenv forward`.
                              type: integer
                              minimum: 1
                              maximum: 65535
                          required:
                            - port
                      service:
                        description: How the ports are exposed.
                        type: object
                        properties:
                          type:
                            description: The Service's type.
                            type: string
                            default: ClusterIP
                            enum:
                              - ClusterIP
                              - NodePort
                              - LoadBalancer
                          clusterIP:
                            description: "`None` makes it headless: its name leads straight to the pods, on every port."
                            type: string
                            enum:
                              - None
                          publishNotReadyAddresses:
                            description: Its name also leads to pods that are not ready.
                            type: boolean
                      volumes:
                        description: Volumes for `volumeMounts`.
                        type: array
                        maxItems: 64
                        items:
                          type: object
                          properties:
                            name:
                              description: The name that `volumeMounts` use.
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            configMap:
                              description: A ConfigMap's keys, as files.
                              type: object
                              properties:
                                name:
                                  description: Its name.
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                optional:
                                  description: Start even if it is missing.
                                  type: boolean
                                defaultMode:
                                  description: The files' mode.
                                  type: integer
                                  minimum: 0
                                items:
                                  description: The keys to mount. All by default.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        description: The key.
                                        type: string
                                      path:
                                        description: The file's relative path.
                                        type: string
                                      mode:
                                        description: The file's mode.
                                        type: integer
                                        minimum: 0
                                    required:
                                      - key
                                      - path
                              required:
                                - name
                            secret:
                              description: A Secret's keys, as files.
                              type: object
                              properties:
                                secretName:
                                  description: Its name.
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                optional:
                                  description: Start even if it is missing.
                                  type: boolean
                                defaultMode:
                                  description: The files' mode.
                                  type: integer
                                  minimum: 0
                                items:
                                  description: The keys to mount. All by default.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        description: The key.
                                        type: string
                                      path:
                                        description: The file's relative path.
                                        type: string
                                      mode:
                                        description: The file's mode.
                                        type: integer
                                        minimum: 0
                                    required:
                                      - key
                                      - path
                              required:
                                - secretName
                            emptyDir:
                              description: A folder that lasts as long as the pod.
                              type: object
                              properties:
                                medium:
                                  description: "`Memory` for a tmpfs."
                                  type: string
                                sizeLimit:
                                  description: The most that it may hold.
                                  x-kubernetes-preserve-unknown-fields: true
                                  pattern: ^(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$
                                  minimum: 0
                            persistentVolumeClaim:
                              description: A PersistentVolumeClaim that exists already.
                              type: object
                              properties:
                                claimName:
                                  description: Its name.
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                readOnly:
                                  description: Mount it read-only.
                                  type: boolean
                              required:
                                - claimName
                            hostPath:
                              description: A path on the node.
                              type: object
                              properties:
                                path:
                                  description: The path on the node. A joined node sees the host's folders through `mounts`.
                                  type: string
                                  maxLength: 4096
                                  pattern: ^\/
                                type:
                                  description: What must be there, such as `Directory` or `DirectoryOrCreate`.
                                  type: string
                              required:
                                - path
                            storage:
                              description: A PersistentVolumeClaim made for this workload.
                              type: object
                              properties:
                                size:
                                  description: The size to ask for.
                                  default: 1Gi
                                  x-kubernetes-preserve-unknown-fields: true
                                  pattern: ^(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$
                                  minimum: 0
                                claimName:
                                  description: Its name, which then outlasts a change of the workload's. `<workload>-<volume>` by default.
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                storageClassName:
                                  description: The StorageClass. The cluster's default one if unset.
                                  type: string
                                reclaimPolicy:
                                  description: Whether the data outlives its workload and the environment. As `spec.reclaimPolicy` by default.
                                  type: string
                                  enum:
                                    - Retain
                                    - Delete
                            shared:
                              description: Several pods may write to it at once. Otherwise a lasting volume has one writer at a time.
                              type: boolean
                          required:
                            - name
                          x-kubernetes-validations:
                            - rule: "(has(self.configMap) ? 1 : 0) + (has(self.secret) ? 1 : 0) + (has(self.emptyDir) ? 1 : 0) + (has(self.persistentVolumeClaim) ? 1 : 0) + (has(self.hostPath) ? 1 : 0) + (has(self.storage) ? 1 : 0) == 1"
                              message: set exactly one of configMap, secret, emptyDir, persistentVolumeClaim, hostPath, storage
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - name
                      initContainers:
                        description: Containers that run first, in order.
                        type: array
                        maxItems: 8
                        items:
                          type: object
                          properties:
                            name:
                              description: The container's name.
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            image:
                              description: The image.
                              type: string
                              maxLength: 512
                              pattern: ^\S+$
                            imagePullPolicy:
                              description: When to pull the image.
                              type: string
                              enum:
                                - Always
                                - IfNotPresent
                                - Never
                            command:
                              description: Replaces the image's entrypoint.
                              type: array
                              items:
                                type: string
                            args:
                              description: Replaces the image's arguments.
                              type: array
                              items:
                                type: string
                            workingDir:
                              description: The working directory.
                              type: string
                            stdin:
                              description: Keep its standard input open.
                              type: boolean
                            tty:
                              description: Give it a terminal.
                              type: boolean
                            env:
                              description: Environment variables, in order.
                              type: array
                              maxItems: 256
                              items:
                                type: object
                                properties:
                                  name:
                                    description: The variable's name.
                                    type: string
                                    minLength: 1
                                  value:
                                    description: Its value. `$(VAR)` stands for an earlier variable.
                                    type: string
                                  valueFrom:
                                    description: Where to read its value.
                                    type: object
                                    properties:
                                      configMapKeyRef:
                                        description: A key of a ConfigMap.
                                        type: object
                                        properties:
                                          name:
                                            description: Its name.
                                            type: string
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          optional:
                                            description: Start even if it is missing.
                                            type: boolean
                                          key:
                                            description: The key to read.
                                            type: string
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        description: A key of a Secret.
                                        type: object
                                        properties:
                                          name:
                                            description: Its name.
                                            type: string
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          optional:
                                            description: Start even if it is missing.
                                            type: boolean
                                          key:
                                            description: The key to read.
                                            type: string
                                        required:
                                          - name
                                          - key
                                      fieldRef:
                                        description: A field of the pod.
                                        type: object
                                        properties:
                                          apiVersion:
                                            description: The version that the path is written for.
                                            type: string
                                          fieldPath:
                                            description: The path, such as `status.podIP`.
                                            type: string
                                        required:
                                          - fieldPath
                                      resourceFieldRef:
                                        description: A request or limit of a container.
                                        type: object
                                        properties:
                                          containerName:
                                            description: The container.
                                            type: string
                                          resource:
                                            description: The resource, such as `limits.memory`.
                                            type: string
                                          divisor:
                                            description: The unit.
                                            x-kubernetes-preserve-unknown-fields: true
                                            pattern: ^(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$
                                            minimum: 0
                                        required:
                                          - resource
                                required:
                                  - name
                                x-kubernetes-validations:
                                  - rule: "!has(self.value) || !has(self.valueFrom)"
                                    message: set value or valueFrom, not both
                              x-kubernetes-list-type: atomic
                            envFrom:
                              description: ConfigMaps and Secrets whose keys become variables.
                              type: array
                              maxItems: 32
                              items:
                                type: object
                                properties:
                                  prefix:
                                    description: Put before each variable's name.
                                    type: string
                                  configMapRef:
                                    description: A ConfigMap.
                                    type: object
                                    properties:
                                      name:
                                        description: Its name.
                                        type: string
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      optional:
                                        description: Start even if it is missing.
                                        type: boolean
                                    required:
                                      - name
                                  secretRef:
                                    description: A Secret.
                                    type: object
                                    properties:
                                      name:
                                        description: Its name.
                                        type: string
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      optional:
                                        description: Start even if it is missing.
                                        type: boolean
                                    required:
                                      - name
                                x-kubernetes-validations:
                                  - rule: "(has(self.configMapRef) ? 1 : 0) + (has(self.secretRef) ? 1 : 0) == 1"
                                    message: set exactly one of configMapRef, secretRef
                            resources:
                              description: CPU, memory and other resources.
                              type: object
                              properties:
                                requests:
                                  description: What is reserved for the container.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    pattern: ^(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$
                                    minimum: 0
                                limits:
                                  description: The most that it may use.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    pattern: ^(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$
                                    minimum: 0
                            readinessProbe:
                              description: Decides when it takes traffic, and when dependants start.
                              type: object
                              properties:
                                exec:
                                  description: Run a command.
                                  type: object
                                  properties:
                                    command:
                                      description: The command, which is not run in a shell.
                                      type: array
                                      items:
                                        type: string
                                  required:
                                    - command
                                httpGet:
                                  description: Make an HTTP request.
                                  type: object
                                  properties:
                                    port:
                                      description: The port's number, or its name in `ports`.
                                      x-kubernetes-int-or-string: true
                                    host:
                                      description: The host. The pod's address by default.
                                      type: string
                                    path:
                                      description: The path.
                                      type: string
                                    scheme:
                                      description: The scheme.
                                      type: string
                                      enum:
                                        - HTTP
                                        - HTTPS
                                    httpHeaders:
                                      description: Headers to send.
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            description: Its name.
                                            type: string
                                          value:
                                            description: Its value.
                                            type: string
                                        required:
                                          - name
                                          - value
                                  required:
                                    - port
                                tcpSocket:
                                  description: Open a TCP connection.
                                  type: object
                                  properties:
                                    port:
                                      description: The port's number, or its name in `ports`.
                                      x-kubernetes-int-or-string: true
                                    host:
                                      description: The host. The pod's address by default.
                                      type: string
                                  required:
                                    - port
                                grpc:
                                  description: Call the gRPC health service.
                                  type: object
                                  properties:
                                    port:
                                      description: The port.
                                      type: integer
                                      minimum: 1
                                      maximum: 65535
                                    service:
                                      description: The service to ask about.
                                      type: string
                                  required:
                                    - port
                                initialDelaySeconds:
                                  description: The wait before the first try.
                                  type: integer
                                  minimum: 0
                                periodSeconds:
                                  description: The time between tries.
                                  type: integer
                                  minimum: 0
                                timeoutSeconds:
                                  description: How long a try may take.
                                  type: integer
                                  minimum: 0
                                successThreshold:
                                  description: Successes in a row that count as healthy.
                                  type: integer
                                  minimum: 0
                                failureThreshold:
                                  description: Failures in a row that count as unhealthy.
                                  type: integer
                                  minimum: 0
                                terminationGracePeriodSeconds:
                                  description: How long the container has to stop after failing.
                                  type: integer
                                  minimum: 0
                              x-kubernetes-validations:
                                - rule: "(has(self.exec) ? 1 : 0) + (has(self.httpGet) ? 1 : 0) + (has(self.tcpSocket) ? 1 : 0) + (has(self.grpc) ? 1 : 0) == 1"
                                  message: set exactly one of exec, httpGet, tcpSocket, grpc
                            livenessProbe:
                              description: Decides when it is restarted.
                              type: object
                              properties:
                                exec:
                                  description: Run a command.
                                  type: object
                                  properties:
                                    command:
                                      description: The command, which is not run in a shell.
                                      type: array
                                      items:
                                        type: string
                                  required:
                                    - command
                                httpGet:
                                  description: Make an HTTP request.
                                  type: object
                                  properties:
                                    port:
                                      description: The port's number, or its name in `ports`.
                                      x-kubernetes-int-or-string: true
                                    host:
                                      description: The host. The pod's address by default.
                                      type: string
                                    path:
                                      description: The path.
                                      type: string
                                    scheme:
                                      description: The scheme.
                                      type: string
                                      enum:
                                        - HTTP
                                        - HTTPS
                                    httpHeaders:
                                      description: Headers to send.
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            description: Its name.
                                            type: string
                                          value:
                                            description: Its value.
                                            type: string
                                        required:
                                          - name
                                          - value
                                  required:
                                    - port
                                tcpSocket:
                                  description: Open a TCP connection.
                                  type: object
                                  properties:
                                    port:
                                      description: The port's number, or its name in `ports`.
                                      x-kubernetes-int-or-string: true
                                    host:
                                      description: The host. The pod's address by default.
                                      type: string
                                  required:
                                    - port
                                grpc:
                                  description: Call the gRPC health service.
                                  type: object
                                  properties:
                                    port:
                                      description: The port.
                                      type: integer
                                      minimum: 1
                                      maximum: 65535
                                    service:
                                      description: The service to ask about.
                                      type: string
                                  required:
                                    - port
                                initialDelaySeconds:
                                  description: The wait before the first try.
                                  type: integer
                                  minimum: 0
                                periodSeconds:
                                  description: The time between tries.
                                  type: integer
                                  minimum: 0
                                timeoutSeconds:
                                  description: How long a try may take.
                                  type: integer
                                  minimum: 0
                                successThreshold:
                                  description: Successes in a row that count as healthy.
                                  type: integer
                                  minimum: 0
                                failureThreshold:
                                  description: Failures in a row that count as unhealthy.
                                  type: integer
                                  minimum: 0
                                terminationGracePeriodSeconds:
                                  description: How long the container has to stop after failing.
                                  type: integer
                                  minimum: 0
                              x-kubernetes-validations:
                                - rule: "(has(self.exec) ? 1 : 0) + (has(self.httpGet) ? 1 : 0) + (has(self.tcpSocket) ? 1 : 0) + (has(self.grpc) ? 1 : 0) == 1"
                                  message: set exactly one of exec, httpGet, tcpSocket, grpc
                            startupProbe:
                              description: Holds back the other probes until it passes.
                              type: object
                              properties:
                                exec:
                                  description: Run a command.
                                  type: object
                                  properties:
                                    command:
                                      description: The command, which is not run in a shell.
                                      type: array
                                      items:
                                        type: string
                                  required:
                                    - command
                                httpGet:
                                  description: Make an HTTP request.
                                  type: object
                                  properties:
                                    port:
                                      description: The port's number, or its name in `ports`.
                                      x-kubernetes-int-or-string: true
                                    host:
                                      description: The host. The pod's address by default.
                                      type: string
                                    path:
                                      description: The path.
                                      type: string
                                    scheme:
                                      description: The scheme.
                                      type: string
                                      enum:
                                        - HTTP
                                        - HTTPS
                                    httpHeaders:
                                      description: Headers to send.
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            description: Its name.
                                            type: string
                                          value:
                                            description: Its value.
                                            type: string
                                        required:
                                          - name
                                          - value
                                  required:
                                    - port
                                tcpSocket:
                                  description: Open a TCP connection.
                                  type: object
                                  properties:
                                    port:
                                      description: The port's number, or its name in `ports`.
                                      x-kubernetes-int-or-string: true
                                    host:
                                      description: The host. The pod's address by default.
                                      type: string
                                  required:
                                    - port
                                grpc:
                                  description: Call the gRPC health service.
                                  type: object
                                  properties:
                                    port:
                                      description: The port.
                                      type: integer
                                      minimum: 1
                                      maximum: 65535
                                    service:
                                      description: The service to ask about.
                                      type: string
                                  required:
                                    - port
                                initialDelaySeconds:
                                  description: The wait before the first try.
                                  type: integer
                                  minimum: 0
                                periodSeconds:
                                  description: The time between tries.
                                  type: integer
                                  minimum: 0
                                timeoutSeconds:
                                  description: How long a try may take.
                                  type: integer
                                  minimum: 0
                                successThreshold:
                                  description: Successes in a row that count as healthy.
                                  type: integer
                                  minimum: 0
                                failureThreshold:
                                  description: Failures in a row that count as unhealthy.
                                  type: integer
                                  minimum: 0
                                terminationGracePeriodSeconds:
                                  description: How long the container has to stop after failing.
                                  type: integer
                                  minimum: 0
                              x-kubernetes-validations:
                                - rule: "(has(self.exec) ? 1 : 0) + (has(self.httpGet) ? 1 : 0) + (has(self.tcpSocket) ? 1 : 0) + (has(self.grpc) ? 1 : 0) == 1"
                                  message: set exactly one of exec, httpGet, tcpSocket, grpc
                            securityContext:
                              description: The container's privileges.
                              type: object
                              properties:
                                runAsUser:
                                  description: The user id to run as.
                                  type: integer
                                  minimum: 0
                                runAsGroup:
                                  description: The group id to run as.
                                  type: integer
                                  minimum: 0
                                runAsNonRoot:
                                  description: Refuse to start as root.
                                  type: boolean
                                seccompProfile:
                                  description: The seccomp profile.
                                  type: object
                                  properties:
                                    type:
                                      description: The kind of profile.
                                      type: string
                                      enum:
                                        - RuntimeDefault
                                        - Localhost
                                        - Unconfined
                                    localhostProfile:
                                      description: The profile on the node, for `Localhost`.
                                      type: string
                                  required:
                                    - type
                                appArmorProfile:
                                  description: The AppArmor profile.
                                  type: object
                                  properties:
                                    type:
                                      description: The kind of profile.
                                      type: string
                                      enum:
                                        - RuntimeDefault
                                        - Localhost
                                        - Unconfined
                                    localhostProfile:
                                      description: The profile on the node, for `Localhost`.
                                      type: string
                                  required:
                                    - type
                                seLinuxOptions:
                                  description: The SELinux context.
                                  type: object
                                  properties:
                                    user:
                                      description: The SELinux user.
                                      type: string
                                    role:
                                      description: The SELinux role.
                                      type: string
                                    type:
                                      description: The SELinux type.
                                      type: string
                                    level:
                                      description: The SELinux level.
                                      type: string
                                privileged:
                                  description: Run with every privilege of the node.
                                  type: boolean
                                allowPrivilegeEscalation:
                                  description: Whether a process may gain more privileges than its parent.
                                  type: boolean
                                readOnlyRootFilesystem:
                                  description: Mount the image read-only.
                                  type: boolean
                                procMount:
                                  description: How /proc is mounted.
                                  type: string
                                  enum:
                                    - Default
                                    - Unmasked
                                capabilities:
                                  description: Linux capabilities.
                                  type: object
                                  properties:
                                    add:
                                      description: Capabilities to add.
                                      type: array
                                      items:
                                        type: string
                                    drop:
                                      description: Capabilities to drop.
                                      type: array
                                      items:
                                        type: string
                            volumeMounts:
                              description: Volumes to mount.
                              type: array
                              maxItems: 64
                              items:
                                type: object
                                properties:
                                  name:
                                    description: The name of one of the workload's volumes.
                                    type: string
                                    maxLength: 63
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                  mountPath:
                                    description: Where the container sees it.
                                    type: string
                                    minLength: 1
                                  readOnly:
                                    description: Whether the container may only read it.
                                    type: boolean
                                  recursiveReadOnly:
                                    description: Whether mounts below it are read-only too.
                                    type: string
                                    enum:
                                      - Disabled
                                      - IfPossible
                                      - Enabled
                                  subPath:
                                    description: Mount only this path of the volume.
                                    type: string
                                  subPathExpr:
                                    description: Like `subPath`, with `$(VAR)` expanded.
                                    type: string
                                  mountPropagation:
                                    description: How mounts propagate to and from the node.
                                    type: string
                                    enum:
                                      - None
                                      - HostToContainer
                                      - Bidirectional
                                required:
                                  - name
                                  - mountPath
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                                - mountPath
                          required:
                            - name
                            - image
                      sidecars:
                        description: Containers that run beside the main one.
                        type: array
                        maxItems: 8
                        items:
                          type: object
                          properties:
                            name:
                              description: The container's name.
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            image:
                              description: The image.
                              type: string
                              maxLength: 512
                              pattern: ^\S+$
                            imagePullPolicy:
                              description: When to pull the image.
                              type: string
                              enum:
                                - Always
                                - IfNotPresent
                                - Never
                            command:
                              description: Replaces the image's entrypoint.
                              type: array
                              items:
                                type: string
                            args:
                              description: Replaces the image's arguments.
                              type: array
                              items:
                                type: string
                            workingDir:
                              description: The working directory.
                              type: string
                            stdin:
                              description: Keep its standard input open.
                              type: boolean
                            tty:
                              description: Give it a terminal.
                              type: boolean
                            env:
                              description: Environment variables, in order.
                              type: array
                              maxItems: 256
                              items:
                                type: object
                                properties:
                                  name:
                                    description: The variable's name.
                                    type: string
                                    minLength: 1
                                  value:
                                    description: Its value. `$(VAR)` stands for an earlier variable.
                                    type: string
                                  valueFrom:
                                    description: Where to read its value.
                                    type: object
                                    properties:
                                      configMapKeyRef:
                                        description: A key of a ConfigMap.
                                        type: object
                                        properties:
                                          name:
                                            description: Its name.
                                            type: string
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          optional:
                                            description: Start even if it is missing.
                                            type: boolean
                                          key:
                                            description: The key to read.
                                            type: string
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        description: A key of a Secret.
                                        type: object
                                        properties:
                                          name:
                                            description: Its name.
                                            type: string
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          optional:
                                            description: Start even if it is missing.
                                            type: boolean
                                          key:
                                            description: The key to read.
                                            type: string
                                        required:
                                          - name
                                          - key
                                      fieldRef:
                                        description: A field of the pod.
                                        type: object
                                        properties:
                                          apiVersion:
                                            description: The version that the path is written for.
                                            type: string
                                          fieldPath:
                                            description: The path, such as `status.podIP`.
                                            type: string
                                        required:
                                          - fieldPath
                                      resourceFieldRef:
                                        description: A request or limit of a container.
                                        type: object
                                        properties:
                                          containerName:
                                            description: The container.
                                            type: string
                                          resource:
                                            description: The resource, such as `limits.memory`.
                                            type: string
                                          divisor:
                                            description: The unit.
                                            x-kubernetes-preserve-unknown-fields: true
                                            pattern: ^(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$
                                            minimum: 0
                                        required:
                                          - resource
                                required:
                                  - name
                                x-kubernetes-validations:
                                  - rule: "!has(self.value) || !has(self.valueFrom)"
                                    message: set value or valueFrom, not both
                              x-kubernetes-list-type: atomic
                            envFrom:
                              description: ConfigMaps and Secrets whose keys become variables.
                              type: array
                              maxItems: 32
                              items:
                                type: object
                                properties:
                                  prefix:
                                    description: Put before each variable's name.
                                    type: string
                                  configMapRef:
                                    description: A ConfigMap.
                                    type: object
                                    properties:
                                      name:
                                        description: Its name.
                                        type: string
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      optional:
                                        description: Start even if it is missing.
                                        type: boolean
                                    required:
                                      - name
                                  secretRef:
                                    description: A Secret.
                                    type: object
                                    properties:
                                      name:
                                        description: Its name.
                                        type: string
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      optional:
                                        description: Start even if it is missing.
                                        type: boolean
                                    required:
                                      - name
                                x-kubernetes-validations:
                                  - rule: "(has(self.configMapRef) ? 1 : 0) + (has(self.secretRef) ? 1 : 0) == 1"
                                    message: set exactly one of configMapRef, secretRef
                            resources:
                              description: CPU, memory and other resources.
                              type: object
                              properties:
                                requests:
                                  description: What is reserved for the container.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    pattern: ^(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$
                                    minimum: 0
                                limits:
                                  description: The most that it may use.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    pattern: ^(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$
                                    minimum: 0
                            readinessProbe:
                              description: Decides when it takes traffic, and when dependants start.
                              type: object
                              properties:
                                exec:
                                  description: Run a command.
                                  type: object
                                  properties:
                                    command:
                                      description: The command, which is not run in a shell.
                                      type: array
                                      items:
                                        type: string
                                  required:
                                    - command
                                httpGet:
                                  description: Make an HTTP request.
                                  type: object
                                  properties:
                                    port:
                                      description: The port's number, or its name in `ports`.
                                      x-kubernetes-int-or-string: true
                                    host:
                                      description: The host. The pod's address by default.
                                      type: string
                                    path:
                                      description: The path.
                                      type: string
                                    scheme:
                                      description: The scheme.
                                      type: string
                                      enum:
                                        - HTTP
                                        - HTTPS
                                    httpHeaders:
                                      description: Headers to send.
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            description: Its name.
                                            type: string
                                          value:
                                            description: Its value.
                                            type: string
                                        required:
                                          - name
                                          - value
                                  required:
                                    - port
                                tcpSocket:
                                  description: Open a TCP connection.
                                  type: object
                                  properties:
                                    port:
                                      description: The port's number, or its name in `ports`.
                                      x-kubernetes-int-or-string: true
                                    host:
                                      description: The host. The pod's address by default.
                                      type: string
                                  required:
                                    - port
                                grpc:
                                  description: Call the gRPC health service.
                                  type: object
                                  properties:
                                    port:
                                      description: The port.
                                      type: integer
                                      minimum: 1
                                      maximum: 65535
                                    service:
                                      description: The service to ask about.
                                      type: string
                                  required:
                                    - port
                                initialDelaySeconds:
                                  description: The wait before the first try.
                                  type: integer
                                  minimum: 0
                                periodSeconds:
                                  description: The time between tries.
                                  type: integer
                                  minimum: 0
                                timeoutSeconds:
                                  description: How long a try may take.
                                  type: integer
                                  minimum: 0
                                successThreshold:
                                  description: Successes in a row that count as healthy.
                                  type: integer
                                  minimum: 0
                                failureThreshold:
                                  description: Failures in a row that count as unhealthy.
                                  type: integer
                                  minimum: 0
                                terminationGracePeriodSeconds:
                                  description: How long the container has to stop after failing.
                                  type: integer
                                  minimum: 0
                              x-kubernetes-validations:
                                - rule: "(has(self.exec) ? 1 : 0) + (has(self.httpGet) ? 1 : 0) + (has(self.tcpSocket) ? 1 : 0) + (has(self.grpc) ? 1 : 0) == 1"
                                  message: set exactly one of exec, httpGet, tcpSocket, grpc
                            livenessProbe:
                              description: Decides when it is restarted.
                              type: object
                              properties:
                                exec:
                                  description: Run a command.
                                  type: object
                                  properties:
                                    command:
                                      description: The command, which is not run in a shell.
                                      type: array
                                      items:
                                        type: string
                                  required:
                                    - command
                                httpGet:
                                  description: Make an HTTP request.
                                  type: object
                                  properties:
                                    port:
                                      description: The port's number, or its name in `ports`.
                                      x-kubernetes-int-or-string: true
                                    host:
                                      description: The host. The pod's address by default.
                                      type: string
                                    path:
                                      description: The path.
                                      type: string
                                    scheme:
                                      description: The scheme.
                                      type: string
                                      enum:
                                        - HTTP
                                        - HTTPS
                                    httpHeaders:
                                      description: Headers to send.
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            description: Its name.
                                            type: string
                                          value:
                                            description: Its value.
                                            type: string
                                        required:
                                          - name
                                          - value
                                  required:
                                    - port
                                tcpSocket:
                                  description: Open a TCP connection.
                                  type: object
                                  properties:
                                    port:
                                      description: The port's number, or its name in `ports`.
                                      x-kubernetes-int-or-string: true
                                    host:
                                      description: The host. The pod's address by default.
                                      type: string
                                  required:
                                    - port
                                grpc:
                                  description: Call the gRPC health service.
                                  type: object
                                  properties:
                                    port:
                                      description: The port.
                                      type: integer
                                      minimum: 1
                                      maximum: 65535
                                    service:
                                      description: The service to ask about.
                                      type: string
                                  required:
                                    - port
                                initialDelaySeconds:
                                  description: The wait before the first try.
                                  type: integer
                                  minimum: 0
                                periodSeconds:
                                  description: The time between tries.
                                  type: integer
                                  minimum: 0
                                timeoutSeconds:
                                  description: How long a try may take.
                                  type: integer
                                  minimum: 0
                                successThreshold:
                                  description: Successes in a row that count as healthy.
                                  type: integer
                                  minimum: 0
                                failureThreshold:
                                  description: Failures in a row that count as unhealthy.
                                  type: integer
                                  minimum: 0
                                terminationGracePeriodSeconds:
                                  description: How long the container has to stop after failing.
                                  type: integer
                                  minimum: 0
                              x-kubernetes-validations:
                                - rule: "(has(self.exec) ? 1 : 0) + (has(self.httpGet) ? 1 : 0) + (has(self.tcpSocket) ? 1 : 0) + (has(self.grpc) ? 1 : 0) == 1"
                                  message: set exactly one of exec, httpGet, tcpSocket, grpc
                            startupProbe:
                              description: Holds back the other probes until it passes.
                              type: object
                              properties:
                                exec:
                                  description: Run a command.
                                  type: object
                                  properties:
                                    command:
                                      description: The command, which is not run in a shell.
                                      type: array
                                      items:
                                        type: string
                                  required:
                                    - command
                                httpGet:
                                  description: Make an HTTP request.
                                  type: object
                                  properties:
                                    port:
                                      description: The port's number, or its name in `ports`.
                                      x-kubernetes-int-or-string: true
                                    host:
                                      description: The host. The pod's address by default.
                                      type: string
                                    path:
                                      description: The path.
                                      type: string
                                    scheme:
                                      description: The scheme.
                                      type: string
                                      enum:
                                        - HTTP
                                        - HTTPS
                                    httpHeaders:
                                      description: Headers to send.
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name:
                                            description: Its name.
                                            type: string
                                          value:
                                            description: Its value.
                                            type: string
                                        required:
                                          - name
                                          - value
                                  required:
                                    - port
                                tcpSocket:
                                  description: Open a TCP connection.
                                  type: object
                                  properties:
                                    port:
                                      description: The port's number, or its name in `ports`.
                                      x-kubernetes-int-or-string: true
                                    host:
                                      description: The host. The pod's address by default.
                                      type: string
                                  required:
                                    - port
                                grpc:
                                  description: Call the gRPC health service.
                                  type: object
                                  properties:
                                    port:
                                      description: The port.
                                      type: integer
                                      minimum: 1
                                      maximum: 65535
                                    service:
                                      description: The service to ask about.
                                      type: string
                                  required:
                                    - port
                                initialDelaySeconds:
                                  description: The wait before the first try.
                                  type: integer
                                  minimum: 0
                                periodSeconds:
                                  description: The time between tries.
                                  type: integer
                                  minimum: 0
                                timeoutSeconds:
                                  description: How long a try may take.
                                  type: integer
                                  minimum: 0
                                successThreshold:
                                  description: Successes in a row that count as healthy.
                                  type: integer
                                  minimum: 0
                                failureThreshold:
                                  description: Failures in a row that count as unhealthy.
                                  type: integer
                                  minimum: 0
                                terminationGracePeriodSeconds:
                                  description: How long the container has to stop after failing.
                                  type: integer
                                  minimum: 0
                              x-kubernetes-validations:
                                - rule: "(has(self.exec) ? 1 : 0) + (has(self.httpGet) ? 1 : 0) + (has(self.tcpSocket) ? 1 : 0) + (has(self.grpc) ? 1 : 0) == 1"
                                  message: set exactly one of exec, httpGet, tcpSocket, grpc
                            securityContext:
                              description: The container's privileges.
                              type: object
                              properties:
                                runAsUser:
                                  description: The user id to run as.
                                  type: integer
                                  minimum: 0
                                runAsGroup:
                                  description: The group id to run as.
                                  type: integer
                                  minimum: 0
                                runAsNonRoot:
                                  description: Refuse to start as root.
                                  type: boolean
                                seccompProfile:
                                  description: The seccomp profile.
                                  type: object
                                  properties:
                                    type:
                                      description: The kind of profile.
                                      type: string
                                      enum:
                                        - RuntimeDefault
                                        - Localhost
                                        - Unconfined
                                    localhostProfile:
                                      description: The profile on the node, for `Localhost`.
                                      type: string
                                  required:
                                    - type
                                appArmorProfile:
                                  description: The AppArmor profile.
                                  type: object
                                  properties:
                                    type:
                                      description: The kind of profile.
                                      type: string
                                      enum:
                                        - RuntimeDefault
                                        - Localhost
                                        - Unconfined
                                    localhostProfile:
                                      description: The profile on the node, for `Localhost`.
                                      type: string
                                  required:
                                    - type
                                seLinuxOptions:
                                  description: The SELinux context.
                                  type: object
                                  properties:
                                    user:
                                      description: The SELinux user.
                                      type: string
                                    role:
                                      description: The SELinux role.
                                      type: string
                                    type:
                                      description: The SELinux type.
                                      type: string
                                    level:
                                      description: The SELinux level.
                                      type: string
                                privileged:
                                  description: Run with every privilege of the node.
                                  type: boolean
                                allowPrivilegeEscalation:
                                  description: Whether a process may gain more privileges than its parent.
                                  type: boolean
                                readOnlyRootFilesystem:
                                  description: Mount the image read-only.
                                  type: boolean
                                procMount:
                                  description: How /proc is mounted.
                                  type: string
                                  enum:
                                    - Default
                                    - Unmasked
                                capabilities:
                                  description: Linux capabilities.
                                  type: object
                                  properties:
                                    add:
                                      description: Capabilities to add.
                                      type: array
                                      items:
                                        type: string
                                    drop:
                                      description: Capabilities to drop.
                                      type: array
                                      items:
                                        type: string
                            volumeMounts:
                              description: Volumes to mount.
                              type: array
                              maxItems: 64
                              items:
                                type: object
                                properties:
                                  name:
                                    description: The name of one of the workload's volumes.
                                    type: string
                                    maxLength: 63
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                  mountPath:
                                    description: Where the container sees it.
                                    type: string
                                    minLength: 1
                                  readOnly:
                                    description: Whether the container may only read it.
                                    type: boolean
                                  recursiveReadOnly:
                                    description: Whether mounts below it are read-only too.
                                    type: string
                                    enum:
                                      - Disabled
                                      - IfPossible
                                      - Enabled
                                  subPath:
                                    description: Mount only this path of the volume.
                                    type: string
                                  subPathExpr:
                                    description: Like `subPath`, with `$(VAR)` expanded.
                                    type: string
                                  mountPropagation:
                                    description: How mounts propagate to and from the node.
                                    type: string
                                    enum:
                                      - None
                                      - HostToContainer
                                      - Bidirectional
                                required:
                                  - name
                                  - mountPath
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                                - mountPath
                          required:
                            - name
                            - image
                      imagePullSecrets:
                        description: Secrets for private registries.
                        type: array
                        maxItems: 16
                        items:
                          type: object
                          properties:
                            name:
                              description: Its name.
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          required:
                            - name
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - name
                      serviceAccountName:
                        description: The pods' ServiceAccount.
                        type: string
                        maxLength: 253
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                            message: "use the bare name of an object in the environment's own namespace: lower-case letters, digits, '-' and '.'"
                      podSecurityContext:
                        description: The pod's `securityContext`.
                        type: object
                        properties:
                          runAsUser:
                            description: The user id to run as.
                            type: integer
                            minimum: 0
                          runAsGroup:
                            description: The group id to run as.
                            type: integer
                            minimum: 0
                          runAsNonRoot:
                            description: Refuse to start as root.
                            type: boolean
                          seccompProfile:
                            description: The seccomp profile.
                            type: object
                            properties:
                              type:
                                description: The kind of profile.
                                type: string
                                enum:
                                  - RuntimeDefault
                                  - Localhost
                                  - Unconfined
                              localhostProfile:
                                description: The profile on the node, for `Localhost`.
                                type: string
                            required:
                              - type
                          appArmorProfile:
                            description: The AppArmor profile.
                            type: object
                            properties:
                              type:
                                description: The kind of profile.
                                type: string
                                enum:
                                  - RuntimeDefault
                                  - Localhost
                                  - Unconfined
                              localhostProfile:
                                description: The profile on the node, for `Localhost`.
                                type: string
                            required:
                              - type
                          seLinuxOptions:
                            description: The SELinux context.
                            type: object
                            properties:
                              user:
                                description: The SELinux user.
                                type: string
                              role:
                                description: The SELinux role.
                                type: string
                              type:
                                description: The SELinux type.
                                type: string
                              level:
                                description: The SELinux level.
                                type: string
                          fsGroup:
                            description: The group that owns the pod's volumes.
                            type: integer
                            minimum: 0
                          fsGroupChangePolicy:
                            description: When to change volumes' ownership.
                            type: string
                            enum:
                              - Always
                              - OnRootMismatch
                          seLinuxChangePolicy:
                            description: How volumes are labelled.
                            type: string
                            enum:
                              - MountOption
                              - Recursive
                          supplementalGroups:
                            description: Further groups of each container's process.
                            type: array
                            items:
                              type: integer
                              minimum: 0
                          supplementalGroupsPolicy:
                            description: Whether the image's groups count too.
                            type: string
                            enum:
                              - Merge
                              - Strict
                          sysctls:
                            description: Namespaced kernel settings.
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  description: The setting.
                                  type: string
                                value:
                                  description: Its value.
                                  type: string
                              required:
                                - name
                                - value
                      podLabels:
                        description: Labels for the pods.
                        type: object
                        additionalProperties:
                          type: string
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$
                      podAnnotations:
                        description: Annotations for the pods.
                        type: object
                        additionalProperties:
                          type: string
                      nodeSelector:
                        description: Narrows the scope's nodes.
                        type: object
                        additionalProperties:
                          type: string
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$
                      tolerations:
                        description: Further taints to tolerate.
                        type: array
                        items:
                          type: object
                          properties:
                            key:
                              description: The taint's key. Every key if unset.
                              type: string
                            operator:
                              description: How to compare the value.
                              type: string
                              enum:
                                - Equal
                                - Exists
                            value:
                              description: The taint's value.
                              type: string
                            effect:
                              description: The taint's effect. Every effect if unset.
                              type: string
                              enum:
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                            tolerationSeconds:
                              description: How long a `NoExecute` taint is tolerated.
                              type: integer
                      terminationGracePeriodSeconds:
                        description: How long a pod has to stop.
                        type: integer
                        minimum: 0
                      valuesFrom:
                        description: Fields that take their values from Secrets.
                        type: array
                        maxItems: 15
                        items:
                          type: object
                          properties:
                            toFieldPath:
                              description: The field to set, as a whole.
                              type: string
                              enum:
                                - aliases
                                - image
                                - build
                                - imagePullPolicy
                                - replicas
                                - workingDir
                                - stdin
                                - tty
                                - ports
                                - readinessProbe
                                - resources
                                - securityContext
                                - terminationGracePeriodSeconds
                                - volumes
                                - volumeMounts
                            secretKeyRef:
                              description: A key of a Secret in the environment's namespace.
                              type: object
                              properties:
                                name:
                                  description: The Secret's name.
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                key:
                                  description: The key that holds the value.
                                  type: string
                                  minLength: 1
                              required:
                                - name
                                - key
                            format:
                              description: "`JSON` for a number, a list or a map. Text by default."
                              type: string
                              enum:
                                - Text
                                - JSON
                          required:
                            - toFieldPath
                            - secretKeyRef
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - toFieldPath
                    required:
                      - name
                    x-kubernetes-validations:
                      - rule: has(self.image) || has(self.preset) || has(self.build) || (has(self.valuesFrom) && self.valuesFrom.exists(v, v.toFieldPath in ['image', 'build']))
                        message: set image, build, or a preset such as postgres
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                manifests:
                  description: Further objects, each applied once its kind exists.
                  type: array
                  maxItems: 200
                  items:
                    type: object
                    properties:
                      apiVersion:
                        description: The object's API version.
                        type: string
                        maxLength: 317
                        x-kubernetes-validations:
                          - rule: self.matches(r'^([a-z0-9][-a-z0-9.]*\/)?[a-z][a-z0-9]*$')
                            message: use a version or group/version, such as v1 or apps/v1
                      kind:
                        description: The object's kind.
                        type: string
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[A-Za-z][A-Za-z0-9]*$')
                            message: use a kind, such as ConfigMap
                      metadata:
                        description: The object's metadata. Only these four fields are used.
                        type: object
                        properties:
                          name:
                            description: The object's name.
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                message: "use the bare name of an object in the environment's own namespace: lower-case letters, digits, '-' and '.'"
                          namespace:
                            description: If given, it must be the environment's own.
                            type: string
                          labels:
                            description: The object's labels.
                            type: object
                            additionalProperties:
                              type: string
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$
                          annotations:
                            description: The object's annotations.
                            type: object
                            additionalProperties:
                              type: string
                        required:
                          - name
                        x-kubernetes-preserve-unknown-fields: true
                      valuesFrom:
                        description: Fields that take their values from Secrets.
                        type: array
                        maxItems: 32
                        items:
                          type: object
                          properties:
                            toFieldPath:
                              description: The field to set, such as `spec.forProvider.vpcId`. A list's index, or a key with dots, goes in brackets.
                              type: string
                              maxLength: 256
                              pattern: ^[^.[\]]+(\.[^.[\]]+|\[[^[\]]+\])*$
                            secretKeyRef:
                              description: A key of a Secret in the environment's namespace.
                              type: object
                              properties:
                                name:
                                  description: The Secret's name.
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                key:
                                  description: The key that holds the value.
                                  type: string
                                  minLength: 1
                              required:
                                - name
                                - key
                            format:
                              description: "`JSON` for a number, a list or a map. Text by default."
                              type: string
                              enum:
                                - Text
                                - JSON
                          required:
                            - toFieldPath
                            - secretKeyRef
                    required:
                      - apiVersion
                      - kind
                      - metadata
                    x-kubernetes-preserve-unknown-fields: true
                placement:
                  description: Where the namespace's other pods run, such as a Helm chart's. The first rule that matches applies.
                  type: array
                  maxItems: 16
                  items:
                    type: object
                    properties:
                      selector:
                        description: The pods that it is for. All by default.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that it must have.
                            type: object
                            additionalProperties:
                              type: string
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$
                          matchExpressions:
                            description: Tests that it must pass.
                            type: array
                            items:
                              type: object
                              properties:
                                key:
                                  description: The label.
                                  type: string
                                operator:
                                  description: How to test it.
                                  type: string
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                values:
                                  description: The values, for `In` and `NotIn`.
                                  type: array
                                  items:
                                    type: string
                              required:
                                - key
                                - operator
                      scope:
                        description: Which nodes run them. `local` means a home node.
                        type: string
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                            message: use lower-case letters, digits and '-', starting and ending with a letter or digit
                    required:
                      - scope
                reclaimPolicy:
                  description: Whether removed volumes and managed resources are kept, unless they have a policy of their own. `Retain` by default.
                  type: string
                  enum:
                    - Retain
                    - Delete
                suspend:
                  description: Scale workloads to zero and keep their data.
                  type: boolean
                  default: false
                suspendAfter:
                  description: Suspend this long after the last change to the spec.
                  type: string
                  maxLength: 24
                  x-kubernetes-validations:
                    - rule: self.matches(r'^(\d{1,5}[dhms])+$')
                      message: use a duration in d, h, m and s, such as 8h or 1d12h
                namespace:
                  description: "Only on an XR with no Claim: the namespace of its Secrets and workloads."
                  type: string
                  maxLength: 63
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                      message: use lower-case letters, digits and '-', starting and ending with a letter or digit
                    - rule: self == oldSelf
                      message: an environment cannot move; make a new one in the other namespace
              x-kubernetes-validations:
                - rule: "!has(self.nodes) || (has(self.ssh) && has(self.ssh.secretName)) || self.nodes.all(n, has(n.ssh) && has(n.ssh.secretName))"
                  message: set ssh.secretName, in the spec or on every node, to the Secret that holds the SSH key
            status:
              description: The state of the environment.
              type: object
              properties:
                environment:
                  description: The id in its labels and taints.
                  type: string
                namespace:
                  description: The namespace of its objects.
                  type: string
                observedRevision:
                  description: The value of the annotation `devenv.crossplane.io/revision` that this status is for.
                  type: string
                reason:
                  description: Why it is not ready, as a CamelCase reason.
                  type: string
                message:
                  description: The first thing that keeps it from being ready.
                  type: string
                nodesReady:
                  description: Ready nodes, out of all.
                  type: string
                workloadsReady:
                  description: Ready workloads, out of all.
                  type: string
                suspended:
                  description: Whether its workloads are scaled to zero.
                  type: boolean
                suspension:
                  description: The timer of `suspendAfter`.
                  type: object
                  properties:
                    at:
                      description: When it is suspended.
                      type: string
                    specHash:
                      description: The spec that the time was counted from.
                      type: string
                  required:
                    - at
                    - specHash
                nodes:
                  description: Its own nodes.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        description: Its name.
                        type: string
                      state:
                        description: Its state. `Ready`, `Complete` and `Suspended` count as ready.
                        type: string
                        enum:
                          - Ready
                          - Complete
                          - Suspended
                          - Waiting
                          - Progressing
                          - Failed
                          - Refused
                      reason:
                        description: What is wrong with it, as a CamelCase reason.
                        type: string
                      message:
                        description: What is wrong and how to fix it, or what it waits for.
                        type: string
                      nodeName:
                        description: The name of its Node and NodeJoin.
                        type: string
                      scopes:
                        description: Its scopes.
                        type: array
                        items:
                          type: string
                      step:
                        description: How far the join has come.
                        type: string
                        enum:
                          - Connect
                          - Inspect
                          - InstallDocker
                          - LoadImage
                          - StartAgent
                          - RaiseTunnel
                          - Register
                          - AwaitNetwork
                          - ProvePath
                          - Ready
                          - Leaving
                      host:
                        description: The host's name or address.
                        type: string
                      address:
                        description: The node's tunnel address, which is its InternalIP.
                        type: string
                      architecture:
                        description: The host's architecture.
                        type: string
                      path:
                        description: "How the tunnel travels from home to the host: `UDP`, or inside `SSH`."
                        type: string
                      hostKey:
                        description: The fingerprint of the host's SSH key.
                        type: string
                      jumpHostKey:
                        description: The fingerprint of the jump host's SSH key.
                        type: string
                    required:
                      - name
                      - state
                lenders:
                  description: The environments of `nodesFrom`.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        description: Its name.
                        type: string
                      state:
                        description: Its state. `Ready`, `Complete` and `Suspended` count as ready.
                        type: string
                        enum:
                          - Ready
                          - Complete
                          - Suspended
                          - Waiting
                          - Progressing
                          - Failed
                          - Refused
                      reason:
                        description: What is wrong with it, as a CamelCase reason.
                        type: string
                      message:
                        description: What is wrong and how to fix it, or what it waits for.
                        type: string
                    required:
                      - name
                      - state
                scopes:
                  description: Where each scope runs.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        description: The scope.
                        type: string
                      location:
                        description: "`Home` when no node declares the scope."
                        type: string
                        enum:
                          - Home
                          - Nodes
                      message:
                        description: Set if the scope runs at home although the environment has nodes.
                        type: string
                      environments:
                        description: The environments whose nodes serve it.
                        type: array
                        items:
                          type: string
                      nodeSelector:
                        description: Selects its nodes, for pods of your own.
                        type: object
                        additionalProperties:
                          type: string
                      tolerations:
                        description: Lets pods of your own onto its nodes.
                        type: array
                        items:
                          type: object
                          properties:
                            key:
                              description: The taint's key. Every key if unset.
                              type: string
                            operator:
                              description: How to compare the value.
                              type: string
                              enum:
                                - Equal
                                - Exists
                            value:
                              description: The taint's value.
                              type: string
                            effect:
                              description: The taint's effect. Every effect if unset.
                              type: string
                              enum:
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                            tolerationSeconds:
                              description: How long a `NoExecute` taint is tolerated.
                              type: integer
                    required:
                      - name
                      - location
                engine:
                  description: The move of Crossplane to the `engine` scope.
                  type: object
                  properties:
                    name:
                      description: Its name.
                      type: string
                    state:
                      description: Its state. `Ready`, `Complete` and `Suspended` count as ready.
                      type: string
                      enum:
                        - Ready
                        - Complete
                        - Suspended
                        - Waiting
                        - Progressing
                        - Failed
                        - Refused
                    reason:
                      description: What is wrong with it, as a CamelCase reason.
                      type: string
                    message:
                      description: What is wrong and how to fix it, or what it waits for.
                      type: string
                    deployments:
                      description: The Deployments placed, as namespace/name.
                      type: array
                      items:
                        type: string
                    skipped:
                      description: The Deployments whose placement someone else owns.
                      type: array
                      items:
                        type: string
                  required:
                    - name
                    - state
                placement:
                  description: Whether the rules of `spec.placement` are in force.
                  type: object
                  properties:
                    name:
                      description: Its name.
                      type: string
                    state:
                      description: Its state. `Ready`, `Complete` and `Suspended` count as ready.
                      type: string
                      enum:
                        - Ready
                        - Complete
                        - Suspended
                        - Waiting
                        - Progressing
                        - Failed
                        - Refused
                    reason:
                      description: What is wrong with it, as a CamelCase reason.
                      type: string
                    message:
                      description: What is wrong and how to fix it, or what it waits for.
                      type: string
                  required:
                    - name
                    - state
                packages:
                  description: Its packages.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        description: Its name.
                        type: string
                      state:
                        description: Its state. `Ready`, `Complete` and `Suspended` count as ready.
                        type: string
                        enum:
                          - Ready
                          - Complete
                          - Suspended
                          - Waiting
                          - Progressing
                          - Failed
                          - Refused
                      reason:
                        description: What is wrong with it, as a CamelCase reason.
                        type: string
                      message:
                        description: What is wrong and how to fix it, or what it waits for.
                        type: string
                      kind:
                        description: Provider, Function or Configuration.
                        type: string
                      package:
                        description: The package asked for.
                        type: string
                      installed:
                        description: The package that the cluster has.
                        type: string
                    required:
                      - name
                      - state
                manifests:
                  description: Its manifests.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        description: Its name.
                        type: string
                      state:
                        description: Its state. `Ready`, `Complete` and `Suspended` count as ready.
                        type: string
                        enum:
                          - Ready
                          - Complete
                          - Suspended
                          - Waiting
                          - Progressing
                          - Failed
                          - Refused
                      reason:
                        description: What is wrong with it, as a CamelCase reason.
                        type: string
                      message:
                        description: What is wrong and how to fix it, or what it waits for.
                        type: string
                    required:
                      - name
                      - state
                workloads:
                  description: Its workloads.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        description: Its name.
                        type: string
                      state:
                        description: Its state. `Ready`, `Complete` and `Suspended` count as ready.
                        type: string
                        enum:
                          - Ready
                          - Complete
                          - Suspended
                          - Waiting
                          - Progressing
                          - Failed
                          - Refused
                      reason:
                        description: What is wrong with it, as a CamelCase reason.
                        type: string
                      message:
                        description: What is wrong and how to fix it, or what it waits for.
                        type: string
                      scope:
                        description: Its scope.
                        type: string
                      replicas:
                        description: Pods available or succeeded, out of those wanted.
                        type: string
                      runBy:
                        description: Who has a process in its place, with `kubectl devenv run`.
                        type: string
                      credentialsSecret:
                        description: The Secret that holds its generated login.
                        type: string
                      endpoints:
                        description: The addresses of its Service, unless its ports come from a Secret.
                        type: array
                        items:
                          type: object
                          properties:
                            address:
                              description: The host and port inside the cluster.
                              type: string
                            protocol:
                              description: The protocol.
                              type: string
                            localPort:
                              description: The port on your own machine.
                              type: integer
                              minimum: 0
                          required:
                            - address
                            - protocol
                    required:
                      - name
                      - state
                relayImage:
                  description: The image of the relay that `run` and `forward` start.
                  type: string
                retained:
                  description: Objects that are no longer in the spec, and are kept.
                  type: array
                  items:
                    type: string
                keptResources:
                  description: The managed resources that outlive the environment.
                  type: array
                  items:
                    type: string
          required:
            - spec
