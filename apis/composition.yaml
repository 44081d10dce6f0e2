# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: devenv
spec:
  compositeTypeRef:
    apiVersion: devenv.crossplane.io/v1alpha1
    kind: XDevEnvironment
  mode: Pipeline
  pipeline:
    - step: compose
      functionRef:
        name: crossplane-devenv-function-devenv
      input:
        apiVersion: devenv.fn.crossplane.io/v1alpha1
        kind: Policy
        access:
          edit: false
          view: false
        nodes:
          namespaces:
            - "*"
          engineNamespaces:
            - "*"
          providerConfigName: default
        packages:
          allowed:
            - "*"
          runtimeConfigs:
            - "*"
          pullSecrets:
            - "*"
        manifests:
          allowedKinds:
            - "*"
          deniedKinds:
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
          nodePorts:
            min: 30000
            max: 32767
        workloads:
          allowPrivileged: true
          allowHostPaths: true
          allowTolerations: true
          volumeCheckImage: busybox:1.37
        limits:
          nodes: 100
          workloads: 600
          replicas: 10000
          manifests: 200
          packages: 150
        presets:
          postgres:
            image: postgres:17
            env:
              - name: POSTGRES_USER
                value: postgres
              - name: POSTGRES_DB
                value: postgres
              - name: PGDATA
                value: /var/lib/postgresql/data/pgdata
            readinessProbe:
              exec:
                command:
                  - pg_isready
                  - -h
                  - 127.0.0.1
              periodSeconds: 3
              timeoutSeconds: 3
            volumeMounts:
              - name: data
                mountPath: /var/lib/postgresql/data
            ports:
              - name: postgres
                port: 5432
                protocol: TCP
            volumes:
              - name: data
                storage:
                  size: 1Gi
            pinnedImage: postgres:17-trixie
            credentials:
              passwordEnv: POSTGRES_PASSWORD
              keys:
                username: $(POSTGRES_USER)
                database: $(POSTGRES_DB)
                host: "{{host}}"
                port: "{{port}}"
                url: postgres://$(POSTGRES_USER):{{password}}@{{host}}:{{port}}/$(POSTGRES_DB)
          redis:
            image: redis:7
            args:
              - redis-server
              - --appendonly
              - "yes"
            readinessProbe:
              tcpSocket:
                port: 6379
              periodSeconds: 3
            volumeMounts:
              - name: data
                mountPath: /data
            ports:
              - name: redis
                port: 6379
                protocol: TCP
            volumes:
              - name: data
                storage:
                  size: 1Gi
            pinnedImage: redis:7.4-bookworm
          rabbitmq:
            image: rabbitmq:4
            env:
              - name: RABBITMQ_DEFAULT_USER
                value: rabbitmq
            readinessProbe:
              tcpSocket:
                port: 5672
              periodSeconds: 3
            volumeMounts:
              - name: data
                mountPath: /var/lib/rabbitmq
            ports:
              - name: amqp
                port: 5672
                protocol: TCP
            volumes:
              - name: data
                storage:
                  size: 1Gi
            pinnedImage: rabbitmq:4.3
            credentials:
              passwordEnv: RABBITMQ_DEFAULT_PASS
              keys:
                username: $(RABBITMQ_DEFAULT_USER)
                host: "{{host}}"
                port: "{{port}}"
                url: amqp://$(RABBITMQ_DEFAULT_USER):{{password}}@{{host}}:{{port}}
          nats:
            image: nats:2
            args:
              - --jetstream
              - --store_dir
              - /data
              - --http_port
              - "8222"
            readinessProbe:
              httpGet:
                port: 8222
                path: /healthz
              periodSeconds: 3
            volumeMounts:
              - name: data
                mountPath: /data
            ports:
              - name: nats
                port: 4222
                protocol: TCP
            volumes:
              - name: data
                storage:
                  size: 1Gi
            pinnedImage: nats:2.14
