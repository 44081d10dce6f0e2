# A team's nodes, and one pull request's preview on them.
# The lender is an XR with no Claim, as a platform team keeps it in Git.
apiVersion: devenv.crossplane.io/v1alpha1
kind: XDevEnvironment
metadata:
  name: pool
spec:
  namespace: platform
  ssh: {user: ubuntu, secretName: pool-ssh}
  nodes:
    - {name: a, host: a.pool.example.com, scopes: [workloads, data]}
    - {name: b, host: b.pool.example.com}
  shareWith:
    matchLabels: {example.com/previews: "true"}
---
# The namespace pr-42 needs the label example.com/previews=true.
apiVersion: devenv.crossplane.io/v1alpha1
kind: DevEnvironment
metadata:
  name: shop
  namespace: pr-42
spec:
  nodesFrom: [{name: pool, namespace: platform}]
  suspendAfter: 2d
  reclaimPolicy: Delete # Volumes and managed resources go with the preview.
  workloads:
    - {name: db, preset: postgres, scope: data}
    - name: api
      image: registry.example.com/shop/api:pr-42
      dependsOn: [db]
      ports: [{port: 8080}]
      env:
        - {name: DATABASE_URL, valueFrom: {secretKeyRef: {name: db-credentials, key: url}}}
