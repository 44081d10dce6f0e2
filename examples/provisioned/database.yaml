# An application that waits for a managed resource, and logs in with its connection Secret. provider-kubernetes makes
# the database as a pod, so this needs no cloud account. With a cloud's provider, only the manifests change. It needs:
#   kubectl create secret generic db-password --from-literal=password=PASSWORD
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: provider-kubernetes, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: ServiceAccount, name: provider-kubernetes, namespace: crossplane-system}]
---
apiVersion: devenv.crossplane.io/v1alpha1
kind: DevEnvironment
metadata: {name: database, namespace: default}
spec:
  reclaimPolicy: Delete
  providers:
    - package: xpkg.crossplane.io/crossplane-contrib/provider-kubernetes:v0.17.1
      runtimeConfigRef: {name: provider-kubernetes}
  manifests:
    - apiVersion: pkg.crossplane.io/v1beta1
      kind: DeploymentRuntimeConfig
      metadata: {name: provider-kubernetes}
      spec: {serviceAccountTemplate: {metadata: {name: provider-kubernetes}}}
    - apiVersion: kubernetes.crossplane.io/v1alpha1
      kind: ProviderConfig
      metadata: {name: here}
      spec: {credentials: {source: InjectedIdentity}}
    - apiVersion: kubernetes.crossplane.io/v1alpha2
      kind: Object
      metadata: {name: db}
      spec:
        providerConfigRef: {name: here}
        readiness: {policy: DeriveFromObject}
        forProvider:
          manifest:
            apiVersion: v1
            kind: Pod
            metadata: {name: db, namespace: default}
            spec:
              containers:
                - name: db
                  image: postgres:17
                  env: [{name: POSTGRES_PASSWORD, valueFrom: {secretKeyRef: {name: db-password, key: password}}}]
                  readinessProbe: {tcpSocket: {port: 5432}, periodSeconds: 1}
        connectionDetails:
          - {apiVersion: v1, kind: Pod, namespace: default, name: db, fieldPath: status.podIP, toConnectionSecretKey: PGHOST}
          - {apiVersion: v1, kind: Secret, namespace: default, name: db-password, fieldPath: data.password, toConnectionSecretKey: PGPASSWORD}
        writeConnectionSecretToRef: {namespace: default, name: db-connection}
  workloads:
    - name: app
      image: postgres:17
      command: [psql, --username=postgres, --command=select version()]
      restartPolicy: Never
      dependsOn: [Object/db]
      envFrom: [{secretRef: {name: db-connection}}]
