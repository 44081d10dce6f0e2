# For the Prometheus Operator. Without it, save what is under `spec` as a rule file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: crossplane-devenv
  namespace: crossplane-system
spec:
  groups:
    - name: crossplane-devenv
      rules:
        # Longer than a first join, which may install Docker.
        - alert: DevEnvNotReady
          expr: >-
            max by (gvk) (crossplane_managed_resource_exists{gvk=~"nodejoin.crossplane.io/.*"}
            - crossplane_managed_resource_ready) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} of {{ $labels.gvk }} not Ready"
            description: Find them with `kubectl get nodejoins,engineplacements,podplacements,volumemoves`.
        - alert: DevEnvNotSynced
          expr: >-
            max by (gvk) (crossplane_managed_resource_exists{gvk=~"nodejoin.crossplane.io/.*"}
            - crossplane_managed_resource_synced) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} of {{ $labels.gvk }} not Synced"
            description: The Synced condition gives the cause and the remedy.
        - alert: DevEnvTunnelDown
          expr: max by (node) (devenv_tunnel_up) == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "The tunnel to {{ $labels.node }} is down"
            description: Check that its host is on, and read its NodeJoin's conditions.
        - alert: DevEnvRepairsRepeat
          expr: sum by (step) (increase(devenv_drift_total[30m])) > 20
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: "The step {{ $labels.step }} is needed again and again"
            description: Something undoes the provider's work. The NodeJoins' Events say what differs.
        - alert: DevEnvFunctionFailing
          expr: sum(increase(devenv_function_run_seconds_count{result="fatal"}[5m])) > 0
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: An environment cannot be composed
            description: The function's log names it, and its SpecAccepted condition says why.
        # Only the leader counts resources, so this also fires when no pod holds the lease.
        - alert: DevEnvProviderAbsent
          expr: absent(crossplane_managed_resource_exists{gvk=~"nodejoin.crossplane.io/.*"})
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No provider is at work
            description: Joined nodes keep running, but nothing joins, leaves or is repaired.
