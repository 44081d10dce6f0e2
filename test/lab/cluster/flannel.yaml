# The stand-in for flannel, with its privileges. flannel.sh is what it runs.
apiVersion: v1
kind: ServiceAccount
metadata: { name: flannel, namespace: kube-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: flannel }
rules:
  - { apiGroups: [""], resources: [nodes], verbs: [list] }
  - { apiGroups: [""], resources: [nodes/status], verbs: [patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: flannel }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: flannel }
subjects:
  - { kind: ServiceAccount, name: flannel, namespace: kube-system }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: flannel, namespace: kube-system }
spec:
  selector:
    matchLabels: { app: flannel }
  template:
    metadata:
      labels: { app: flannel }
    spec:
      hostNetwork: true
      priorityClassName: system-node-critical
      serviceAccountName: flannel
      tolerations:
        - { operator: Exists, effect: NoSchedule }
      containers:
        - name: flannel
          image: docker.io/lab/cni:1
          command: [bash, /script/flannel.sh]
          env:
            - { name: NODE_NAME, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
            - { name: POD_SUBNET, value: 10.244.0.0/16 }
          securityContext:
            capabilities: { add: [NET_RAW, NET_ADMIN] }
          startupProbe:
            exec: { command: [test, -e, /etc/cni/net.d/10-flannel.conflist] }
            periodSeconds: 1
            timeoutSeconds: 10
            failureThreshold: 300
          volumeMounts:
            - { name: script, mountPath: /script }
            - { name: cni-config, mountPath: /etc/cni/net.d }
            - { name: xtables-lock, mountPath: /run/xtables.lock }
      volumes:
        - { name: script, configMap: { name: flannel } }
        - { name: cni-config, hostPath: { path: /etc/cni/net.d } }
        - { name: xtables-lock, hostPath: { path: /run/xtables.lock, type: FileOrCreate } }
