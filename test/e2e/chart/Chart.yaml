# A chart that knows nothing of scopes, for placement.test.ts.
apiVersion: v2
name: store
version: 1.0.0
