# Valid entries that use as many fields as they can. mutate.ts makes its Claims from them, one entry to a Claim.
nodes:
  - name: box
    host: box.invalid
    scopes: [data]
    cpu: 2
    memory: 4Gi
    labels: {example.com/tier: fast}
    taints: [{key: example.com/gpu, value: "yes", effect: NoSchedule}]
    mounts: [{hostPath: /srv, mountPath: /srv, readOnly: true}]
    tunnel: {port: 51821, mtu: 1280}

workloads:
  - name: web
    image: web:1
    replicas: 2
    ports: [{name: http, port: 80, targetPort: 8080, appProtocol: http}, {port: 53, protocol: UDP}]
    resources: &resources
      requests: {cpu: 100m, memory: 64Mi, example.com/gpu: 1}
      limits: {cpu: 1, memory: 1Gi, ephemeral-storage: 1G, example.com/gpu: 1}
    readinessProbe: &readiness
      httpGet: {path: /ready, port: http, scheme: HTTP, httpHeaders: [{name: X-Probe, value: ready}]}
      successThreshold: 2
      periodSeconds: 5
    livenessProbe: &liveness {exec: {command: [check]}, successThreshold: 1, terminationGracePeriodSeconds: 5}
    startupProbe: {grpc: {port: 9000}, failureThreshold: 30, initialDelaySeconds: 1}
  - name: worker
    image: worker:1
    env: &env
      - {name: MODE, value: fast}
      - {name: TOKEN, valueFrom: {secretKeyRef: {name: token, key: token.txt, optional: true}}}
      - {name: LEVEL, valueFrom: {configMapKeyRef: {name: settings, key: LEVEL}}}
      - {name: ADDRESS, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}}
      - {name: HEAP, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
    envFrom: [{prefix: APP_, configMapRef: {name: settings}}, {secretRef: {name: token}}]
    podLabels: {example.com/tier: back}
    podAnnotations: {example.com/note: text}
    nodeSelector: {kubernetes.io/os: linux}
    tolerations: &tolerations
      - {key: example.com/gpu, operator: Equal, value: "yes", effect: NoSchedule}
      - {operator: Exists, effect: NoExecute, tolerationSeconds: 60}
    imagePullSecrets: [{name: registry}]
    serviceAccountName: worker
    terminationGracePeriodSeconds: 10
  - name: files
    image: files:1
    volumes:
      - &settings {name: settings, configMap: {name: settings, defaultMode: 420, items: [{key: a, path: etc/a, mode: 256}]}}
      - {name: token, secret: {secretName: token, defaultMode: 288}}
      - &scratch {name: scratch, emptyDir: {medium: Memory, sizeLimit: 64Mi}}
      - {name: host, hostPath: {path: /srv/files, type: DirectoryOrCreate}}
      - {name: data, storage: {size: 2Gi, storageClassName: standard}}
    volumeMounts: &mounts
      - {name: settings, mountPath: /etc/app, readOnly: true, recursiveReadOnly: IfPossible, subPath: etc}
      - {name: scratch, mountPath: /tmp, subPathExpr: $(MODE), mountPropagation: HostToContainer}
  - name: migrate
    image: migrate:1
    restartPolicy: OnFailure
    securityContext: &security
      runAsUser: 1000
      allowPrivilegeEscalation: false
      privileged: false
      procMount: Default
      capabilities: {add: [NET_ADMIN], drop: [ALL]}
      seccompProfile: {type: Localhost, localhostProfile: profiles/app.json}
      appArmorProfile: {type: RuntimeDefault}
    podSecurityContext: &podSecurity
      fsGroup: 1000
      supplementalGroups: [10]
      seLinuxChangePolicy: Recursive
      sysctls: [{name: net.ipv4.ip_local_port_range, value: 1024 65000}]
    initContainers: [{name: wait, image: wait:1, resources: {requests: {memory: 8Mi}}}]
    sidecars: [{name: proxy, image: proxy:1, readinessProbe: {tcpSocket: {port: 15000}}}]
  - name: db
    preset: postgres
    env: [{name: POSTGRES_DB, value: shop}]
    volumes: [{name: data, storage: {size: 5Gi}}]
    resources: {limits: {memory: 512Mi, hugepages-2Mi: 100Mi}}

manifests:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, annotations: {example.com/note: text}}, data: {LEVEL: debug}, binaryData: {a: AAEC}, immutable: false}
  - {apiVersion: v1, kind: Secret, metadata: {name: tls}, type: kubernetes.io/tls, data: {tls.crt: AAEC}, stringData: {tls.key: key}}
  - {apiVersion: v1, kind: Secret, metadata: {name: registry}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: '{"auths": {}}'}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: worker, labels: {tier: back}}, automountServiceAccountToken: false, imagePullSecrets: [{name: registry}]}
  - apiVersion: v1
    kind: Service
    metadata: {name: front}
    spec:
      type: LoadBalancer
      selector: {app: front}
      ports: [{name: http, port: 80, targetPort: http, appProtocol: http}, {name: dns, port: 53, protocol: UDP, targetPort: 5353}]
      externalTrafficPolicy: Local
      loadBalancerSourceRanges: [192.0.2.0/24]
      sessionAffinity: ClientIP
      sessionAffinityConfig: {clientIP: {timeoutSeconds: 600}}
  - {apiVersion: v1, kind: Service, metadata: {name: peers}, spec: {clusterIP: None, selector: {app: store}}}
  - {apiVersion: v1, kind: Service, metadata: {name: mail}, spec: {type: ExternalName, externalName: mail.example.com}}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: uploads}
    spec: &claim {accessModes: [ReadWriteOnce], volumeMode: Filesystem, storageClassName: standard, resources: {requests: {storage: 1Gi}}}
  - {apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, spec: {hard: {pods: 10, requests.memory: 4Gi, count/jobs.batch: 5}}}
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: limits}
    spec: {limits: [{type: Container, min: {cpu: 10m}, defaultRequest: {cpu: 100m}, default: {cpu: 1, memory: 1Gi}, max: {cpu: 2}}]}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: front}
    spec:
      replicas: 2
      minReadySeconds: 5
      progressDeadlineSeconds: 60
      selector: &selector {matchLabels: {app: front}, matchExpressions: [{key: tier, operator: NotIn, values: [back]}]}
      strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 50%}}
      template:
        metadata: &labelled {labels: {app: front}}
        spec:
          containers:
            - name: front
              image: front:1
              ports: [{name: http, containerPort: 8080, hostPort: 8080, protocol: TCP}]
              resources: *resources
              readinessProbe: *readiness
              livenessProbe: *liveness
              lifecycle: {preStop: {sleep: {seconds: 5}}}
              volumeMounts: *mounts
          volumes: [*settings, *scratch]
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: store}
    spec:
      serviceName: peers
      selector: *selector
      updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
      persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain}
      volumeClaimTemplates: [{metadata: {name: data}, spec: *claim}]
      template:
        metadata: *labelled
        spec:
          containers: [{name: store, image: store:1, volumeMounts: [{name: data, mountPath: /data}]}]
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: In, values: [ssd]}]}]
            podAntiAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - {weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: front}}}}
          topologySpreadConstraints: [{maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: logs}
    spec:
      selector: *selector
      updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}
      template:
        metadata: *labelled
        spec:
          hostNetwork: true
          tolerations: *tolerations
          dnsPolicy: None
          dnsConfig: {nameservers: [192.0.2.53], searches: [example.com], options: [{name: ndots, value: "2"}]}
          hostAliases: [{ip: 192.0.2.7, hostnames: [logs.example.com]}]
          containers: [{name: logs, image: logs:1, securityContext: *security, ports: [{containerPort: 514}]}]
          volumes:
            - name: identity
              projected:
                defaultMode: 292
                sources:
                  - serviceAccountToken: {path: token, expirationSeconds: 3600}
                  - configMap: {name: settings, items: [{key: a, path: a}]}
                  - downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: seed}
    spec:
      completionMode: Indexed
      completions: 3
      parallelism: 2
      backoffLimitPerIndex: 1
      podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [2, 3]}}]}
      template: {spec: {restartPolicy: Never, containers: [{name: seed, image: seed:1, env: *env}]}}
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: report}
    spec:
      schedule: "*/15 3-5 1,15 JAN-jun mon"
      timeZone: Europe/Paris
      concurrencyPolicy: Forbid
      successfulJobsHistoryLimit: 1
      jobTemplate:
        spec:
          ttlSecondsAfterFinished: 60
          template: {spec: {restartPolicy: OnFailure, activeDeadlineSeconds: 60, containers: [{name: report, image: report:1}]}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: shell}
    spec:
      hostname: shell
      securityContext: *podSecurity
      initContainers: [{name: proxy, image: proxy:1, restartPolicy: Always, startupProbe: {tcpSocket: {port: 15000}}}]
      containers: [{name: shell, image: shell:1, tty: true, imagePullPolicy: Never}]
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: front}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: front}
      minReplicas: 2
      maxReplicas: 5
      metrics:
        - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}
        - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: 500m}}}
      behavior: {scaleDown: {stabilizationWindowSeconds: 60, selectPolicy: Min, policies: [{type: Pods, value: 1, periodSeconds: 30}]}}
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: front}, spec: {maxUnavailable: 25%, selector: *selector}}
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: shop}
    spec:
      ingressClassName: nginx
      tls: [{hosts: ["*.example.com"], secretName: tls}]
      rules:
        - host: shop.example.com
          http: {paths: [{path: /api, pathType: Prefix, backend: {service: {name: front, port: {number: 80}}}}]}
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: front}
    spec:
      podSelector: {}
      policyTypes: [Ingress, Egress]
      ingress: [{from: [{podSelector: {matchLabels: {app: front}}}], ports: [{port: http}]}]
      egress: [{to: [{ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.128/25]}}], ports: [{port: 8000, endPort: 8100, protocol: TCP}]}]
