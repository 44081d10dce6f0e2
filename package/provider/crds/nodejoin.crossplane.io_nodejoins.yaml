# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodejoins.nodejoin.crossplane.io
spec:
  group: nodejoin.crossplane.io
  names:
    kind: NodeJoin
    listKind: NodeJoinList
    plural: nodejoins
    singular: nodejoin
    categories:
      - crossplane
      - managed
  scope: Cluster
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: SYNCED
          type: string
          jsonPath: .status.conditions[?(@.type=='Synced')].status
        - name: READY
          type: string
          jsonPath: .status.conditions[?(@.type=='Ready')].status
        - name: STEP
          type: string
          jsonPath: .status.atProvider.step
        - name: HOST
          type: string
          jsonPath: .status.atProvider.host
        - name: ADDRESS
          type: string
          jsonPath: .status.atProvider.address
        - name: PATH
          type: string
          jsonPath: .status.atProvider.path
          priority: 1
        - name: REASON
          type: string
          jsonPath: .status.conditions[?(@.type=='Healthy')].reason
        - name: MESSAGE
          type: string
          jsonPath: .status.conditions[?(@.type=='Healthy')].message
          priority: 1
        - name: AGE
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: A Linux host, joined over SSH as a node.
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
              properties:
                forProvider:
                  description: The host, and the Node to make of it.
                  type: object
                  properties:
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
                          description: A key of a Secret.
                          type: object
                          properties:
                            namespace:
                              description: The Secret's namespace.
                              type: string
                            name:
                              description: The Secret's name.
                              type: string
                            key:
                              description: The key that holds the host.
                              type: string
                          required:
                            - namespace
                            - name
                            - key
                      required:
                        - secretKeyRef
                    ssh:
                      description: How to log in to the host.
                      type: object
                      properties:
                        user:
                          description: "The user to log in as: root, or one who may use sudo."
                          type: string
                          default: root
                        port:
                          description: The SSH port.
                          type: integer
                          default: 22
                          minimum: 1
                          maximum: 65535
                        secretRef:
                          description: The Secret that holds the SSH credentials.
                          type: object
                          properties:
                            namespace:
                              description: The Secret's namespace.
                              type: string
                            name:
                              description: The Secret's name.
                              type: string
                          required:
                            - namespace
                            - name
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
                              description: "The user to log in as: root, or one who may use sudo."
                              type: string
                              default: root
                            port:
                              description: The SSH port.
                              type: integer
                              default: 22
                              minimum: 1
                              maximum: 65535
                            secretRef:
                              description: The Secret that holds the SSH credentials.
                              type: object
                              properties:
                                namespace:
                                  description: The Secret's namespace.
                                  type: string
                                name:
                                  description: The Secret's name.
                                  type: string
                              required:
                                - namespace
                                - name
                            hostKeys:
                              description: The host's SSH keys, as SHA256 fingerprints or public keys. With none, the first one seen is pinned.
                              type: array
                              maxItems: 128
                              items:
                                type: string
                                maxLength: 4096
                          required:
                            - host
                            - secretRef
                      required:
                        - secretRef
                    environment:
                      description: Nodes that share this id talk to each other directly.
                      type: string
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
                      maxItems: 32
                      items:
                        type: object
                        properties:
                          key:
                            description: The taint's key.
                            type: string
                            maxLength: 317
                            x-kubernetes-validations:
                              - rule: self.matches(r'^([a-z0-9]([-a-z0-9.]*[a-z0-9])?\/)?[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$')
                                message: use a label key, such as tier or example.com/tier
                          value:
                            description: The taint's value.
                            type: string
                            maxLength: 63
                            x-kubernetes-validations:
                              - rule: self.matches(r'^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$')
                                message: use letters, digits, '-', '_' and '.', starting and ending with a letter or digit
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
                            x-kubernetes-validations:
                              - rule: self.matches(r'^\/')
                                message: use an absolute path, starting with '/'
                          mountPath:
                            description: Where the node sees it, for `hostPath` volumes.
                            type: string
                            maxLength: 4096
                            x-kubernetes-validations:
                              - rule: self.matches(r'^\/')
                                message: use an absolute path, starting with '/'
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
                    - ssh
                  x-kubernetes-validations:
                    - rule: "(has(self.host) ? 1 : 0) + (has(self.hostFrom) ? 1 : 0) == 1"
                      message: set exactly one of host, hostFrom
                providerConfigRef:
                  description: The ProviderConfig to use.
                  type: object
                  default:
                    name: default
                  properties:
                    name:
                      description: The ProviderConfig's name.
                      type: string
                  required:
                    - name
                deletionPolicy:
                  description: Whether deleting this object undoes its work.
                  type: string
                  default: Delete
                  enum:
                    - Delete
                    - Orphan
                managementPolicies:
                  description: The actions that the provider may take. An empty list pauses it.
                  type: array
                  default:
                    - "*"
                  items:
                    type: string
                    enum:
                      - Observe
                      - Create
                      - Update
                      - Delete
                      - LateInitialize
                      - "*"
              required:
                - forProvider
            status:
              description: What was last seen.
              type: object
              properties:
                atProvider:
                  description: What the provider last saw.
                  type: object
                  properties:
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
                    nextHost:
                      description: The host that it will go to, once it has handed over its volumes.
                      type: string
                    address:
                      description: The node's tunnel address, which is its InternalIP.
                      type: string
                    architecture:
                      description: The host's architecture.
                      type: string
                    hostKey:
                      description: The fingerprint of the host's SSH key.
                      type: string
                    jumpHostKey:
                      description: The fingerprint of the jump host's SSH key.
                      type: string
                    path:
                      description: "How the tunnel travels from home to the host: `UDP`, or inside `SSH`."
                      type: string
                    directPeers:
                      description: The joined nodes that it reaches without passing home.
                      type: array
                      items:
                        type: string
                    endpoint:
                      description: The address and UDP port that the tunnel is sent to.
                      type: string
                    mtu:
                      description: The largest packet seen to cross the tunnel both ways.
                      type: integer
                    publicKey:
                      description: The node's WireGuard public key.
                      type: string
                    upgradeWaitsFor:
                      description: The node that must take a new agent or kubelet before this one.
                      type: string
                conditions:
                  description: Ready, Synced and Healthy.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        description: What the condition is about.
                        type: string
                      status:
                        description: Whether it holds.
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        description: Why, as a CamelCase reason.
                        type: string
                      message:
                        description: Why, as a sentence.
                        type: string
                      lastTransitionTime:
                        description: When it last changed.
                        type: string
                      observedGeneration:
                        description: The generation that it describes.
                        type: integer
                    required:
                      - type
                      - status
                      - reason
                      - lastTransitionTime
                observedGeneration:
                  description: The generation last reconciled.
                  type: integer
                lastHandledReconcileAt:
                  description: The last crossplane.io/reconcile-requested-at handled.
                  type: string
          required:
            - spec
          x-kubernetes-validations:
            - rule: size(self.metadata.name) <= 63
              message: use a name of at most 63 characters, as it names the Node
