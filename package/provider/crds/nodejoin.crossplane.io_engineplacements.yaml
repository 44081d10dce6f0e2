# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: engineplacements.nodejoin.crossplane.io
spec:
  group: nodejoin.crossplane.io
  names:
    kind: EnginePlacement
    listKind: EnginePlacementList
    plural: engineplacements
    singular: engineplacement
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
        - name: STATE
          type: string
          jsonPath: .status.atProvider.state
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
          description: Keeps Crossplane and its packages on an environment's engine nodes.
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
                  description: Where the engine should run.
                  type: object
                  properties:
                    environment:
                      description: The id of the environment whose nodes with the `engine` scope host the engine.
                      type: string
                      pattern: ^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$
                  required:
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
                    state:
                      description: "`Waiting` for a node or for another placement to end, `Moving`, `Placed`, or `Home` while the engine node is away."
                      type: string
                      enum:
                        - Waiting
                        - Moving
                        - Placed
                        - Home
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
