# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: policies.devenv.fn.crossplane.io
spec:
  group: devenv.fn.crossplane.io
  names:
    kind: Policy
    listKind: PolicyList
    plural: policies
    singular: policy
  scope: Cluster
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: What environments may do. The defaults suit one developer's own cluster.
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
            access:
              description: Opens Claims to Kubernetes' built-in roles. Refused unless the rest of the policy is safe to share.
              type: object
              default: {}
              properties:
                edit:
                  description: Whether `edit` and `admin` may write and read them.
                  type: boolean
                  default: false
                view:
                  description: Whether `view` may read them.
                  type: boolean
                  default: false
            nodes:
              description: Who may add nodes.
              type: object
              default: {}
              properties:
                namespaces:
                  description: The namespaces whose environments may add nodes. `*` matches any text.
                  type: array
                  default:
                    - "*"
                  items:
                    type: string
                engineNamespaces:
                  description: The namespaces whose environments may use the `engine` scope. `*` matches any text.
                  type: array
                  default:
                    - "*"
                  items:
                    type: string
                providerConfigName:
                  description: The ProviderConfig that joins them.
                  type: string
                  default: default
            packages:
              description: Which packages may be installed.
              type: object
              default: {}
              properties:
                allowed:
                  description: The packages that may be installed, with registry and tag. `*` matches any text.
                  type: array
                  default:
                    - "*"
                  items:
                    type: string
                runtimeConfigs:
                  description: The runtime configs that they may name. `*` matches any text.
                  type: array
                  default:
                    - "*"
                  items:
                    type: string
                pullSecrets:
                  description: The pull Secrets of Crossplane's namespace that they may name. `*` matches any text.
                  type: array
                  default:
                    - "*"
                  items:
                    type: string
            manifests:
              description: What `manifests` may hold.
              type: object
              default: {}
              properties:
                allowedKinds:
                  description: The kinds that may be used, as `Kind.group`, or `Kind` in the core group. `*` matches any text.
                  type: array
                  default:
                    - "*"
                  items:
                    type: string
                deniedKinds:
                  description: The kinds that are refused even if allowed. `*` matches any text.
                  type: array
                  default:
                    - Namespace
                    - Node
                    - PersistentVolume
                    - "*.rbac.authorization.k8s.io"
                    - "*.admissionregistration.k8s.io"
                    - "*.apiextensions.k8s.io"
                    - "*.apiregistration.k8s.io"
                    - "*.certificates.k8s.io"
                    - "*.flowcontrol.apiserver.k8s.io"
                    - "*.node.k8s.io"
                    - "*.scheduling.k8s.io"
                    - "*.storage.k8s.io"
                    - "*.apiextensions.crossplane.io"
                    - "*.ops.crossplane.io"
                    - "*.protection.crossplane.io"
                    - Configuration*.pkg.crossplane.io
                    - Function*.pkg.crossplane.io
                    - Provider*.pkg.crossplane.io
                    - ImageConfig.pkg.crossplane.io
                    - Lock.pkg.crossplane.io
                    - "*.devenv.crossplane.io"
                    - "*.nodejoin.crossplane.io"
                  items:
                    type: string
                nodePorts:
                  description: "The node ports that a Service may name: the API server's `--service-node-port-range`."
                  type: object
                  default: {}
                  properties:
                    min:
                      description: The lowest port.
                      type: integer
                      default: 30000
                      minimum: 1
                      maximum: 65535
                    max:
                      description: The highest port.
                      type: integer
                      default: 32767
                      minimum: 1
                      maximum: 65535
            workloads:
              description: What pods may do, in `workloads` and in `manifests`.
              type: object
              default: {}
              properties:
                allowPrivileged:
                  description: Whether pods may be privileged, add capabilities or share the node's namespaces.
                  type: boolean
                  default: true
                allowHostPaths:
                  description: Whether pods may mount paths of the node.
                  type: boolean
                  default: true
                allowTolerations:
                  description: Whether pods may set tolerations or name their node.
                  type: boolean
                  default: true
                volumeCheckImage:
                  description: "The image that checks the marks on volumes: BusyBox 1.37 or later."
                  type: string
                  default: busybox:1.37
                  maxLength: 512
                  x-kubernetes-validations:
                    - rule: self.matches(r'^\S+$')
                      message: use an image reference with no spaces, such as nginx:1.27
            limits:
              description: The size of one environment.
              type: object
              default: {}
              properties:
                nodes:
                  description: The most nodes.
                  type: integer
                  default: 100
                  minimum: 0
                  maximum: 100
                workloads:
                  description: The most workloads.
                  type: integer
                  default: 600
                  minimum: 0
                  maximum: 600
                replicas:
                  description: The most replicas of one workload.
                  type: integer
                  default: 10000
                  minimum: 0
                  maximum: 10000
                manifests:
                  description: The most manifests.
                  type: integer
                  default: 200
                  minimum: 0
                  maximum: 200
                packages:
                  description: The most packages of all three kinds.
                  type: integer
                  default: 150
                  minimum: 0
                  maximum: 150
            presets:
              description: Workload defaults by name. They add to the shipped presets, or replace one of the same name.
              type: object
              additionalProperties:
                type: object
                properties:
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
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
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
                  pinnedImage:
                    description: A narrower tag of `image`, for new data. The data remembers it, so a change here reaches only new data.
                    type: string
                    maxLength: 512
                    pattern: ^\S+$
                  server:
                    description: The server that the image runs, whose flags and logins are then understood. The preset's name by default.
                    type: string
                    enum:
                      - postgres
                      - redis
                      - rabbitmq
                      - nats
                  loginSettings:
                    description: Variables or flags, any of which gives the server a login, so that a workload may expose it.
                    type: array
                    items:
                      type: string
                  credentials:
                    description: A login to generate once, into the Secret `<workload>-credentials`.
                    type: object
                    properties:
                      passwordEnv:
                        description: The variable that receives the password. A workload that sets it itself gets no Secret.
                        type: string
                      keys:
                        description: Keys beside `password`. They may use `{{password}}`, `{{host}}`, `{{port}}` and `$(VAR)`.
                        type: object
                        additionalProperties:
                          type: string
                    required:
                      - passwordEnv
                      - keys
                required:
                  - image
