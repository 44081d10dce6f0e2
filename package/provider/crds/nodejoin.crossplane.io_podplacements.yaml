# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podplacements.nodejoin.crossplane.io
spec:
  group: nodejoin.crossplane.io
  names:
    kind: PodPlacement
    listKind: PodPlacementList
    plural: podplacements
    singular: podplacement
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
        - name: NAMESPACE
          type: string
          jsonPath: .spec.forProvider.namespace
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
          description: Sends the new pods of one namespace to chosen nodes.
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
                  description: Which pods go where.
                  type: object
                  properties:
                    namespace:
                      description: The namespace whose new pods are placed.
                      type: string
                      maxLength: 63
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                          message: use lower-case letters, digits and '-', starting and ending with a letter or digit
                    rules:
                      description: The first that selects a pod applies.
                      type: array
                      maxItems: 16
                      items:
                        type: object
                        properties:
                          selector:
                            description: The pods that it is for.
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
                          nodeSelector:
                            description: Is added to their `nodeSelector`.
                            type: object
                            additionalProperties:
                              type: string
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$
                          nodeAffinity:
                            description: Tests that their node must pass.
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
                          tolerations:
                            description: Are added to their own.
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
                          - selector
                  required:
                    - namespace
                    - rules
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
