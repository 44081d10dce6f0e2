# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumemoves.nodejoin.crossplane.io
spec:
  group: nodejoin.crossplane.io
  names:
    kind: VolumeMove
    listKind: VolumeMoveList
    plural: volumemoves
    singular: volumemove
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
        - name: TO
          type: string
          jsonPath: .status.atProvider.to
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
          description: Brings a claim's local volume to one of some nodes.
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
                  description: Which volume belongs where.
                  type: object
                  properties:
                    namespace:
                      description: The claim's namespace.
                      type: string
                      maxLength: 63
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                          message: use lower-case letters, digits and '-', starting and ending with a letter or digit
                    claimName:
                      description: The PersistentVolumeClaim whose local volume is to move.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: "use the bare name of an object in the environment's own namespace: lower-case letters, digits, '-' and '.'"
                    environment:
                      description: The id of the environment that the copies are labelled with.
                      type: string
                    nodes:
                      description: The nodes that it may be on. Any home node if unset.
                      type: array
                      items:
                        type: string
                    nodeSelector:
                      description: Narrows the nodes that it is sent to.
                      type: object
                      additionalProperties:
                        type: string
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$
                    tolerations:
                      description: The taints that such a node may have.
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
                    alongside:
                      description: The other claims of its pods. They all go to one node, and only if it has room for all.
                      type: array
                      items:
                        type: string
                    portable:
                      description: Move it even to another architecture.
                      type: boolean
                    deleteSource:
                      description: Delete the old copy once the new one is in use.
                      type: boolean
                  required:
                    - namespace
                    - claimName
                    - environment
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
                      description: How far the move has come.
                      type: string
                      enum:
                        - Waiting
                        - Checking
                        - Stopping
                        - Copying
                        - Verifying
                        - Binding
                        - Done
                    from:
                      description: The node that it comes from.
                      type: string
                    to:
                      description: The node that it goes to.
                      type: string
                    totalBytes:
                      description: Its size on disk.
                      type: number
                    copiedBytes:
                      description: How much of that has arrived.
                      type: number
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
