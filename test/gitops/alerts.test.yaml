# For `promtool test rules`, beside the spec of examples/monitoring/alerts.yaml saved as rules.yaml.
rule_files: [rules.yaml]
tests:
  - name: a node that stays down, beside one that only takes ten minutes to join
    input_series:
      - {series: 'crossplane_managed_resource_exists{gvk="nodejoin.crossplane.io/v1alpha1, Kind=NodeJoin"}', values: 2x60}
      - {series: 'crossplane_managed_resource_ready{gvk="nodejoin.crossplane.io/v1alpha1, Kind=NodeJoin"}', values: 1x10 2x9 1x39}
      - {series: 'crossplane_managed_resource_synced{gvk="nodejoin.crossplane.io/v1alpha1, Kind=NodeJoin"}', values: 2x20 1x39}
      - {series: 'devenv_tunnel_up{node="a"}', values: 1x20 0x39}
      - {series: 'devenv_tunnel_up{node="b"}', values: 0x2 1x57}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 10m, exp_samples: []}
      - expr: count by (alertname, node) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="DevEnvNotReady"}', value: 1}
          - {labels: '{alertname="DevEnvNotSynced"}', value: 1}
          - {labels: '{alertname="DevEnvTunnelDown", node="a"}', value: 1}
    alert_rule_test:
      - alertname: DevEnvNotReady
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, gvk: "nodejoin.crossplane.io/v1alpha1, Kind=NodeJoin"}
            exp_annotations:
              summary: 1 of nodejoin.crossplane.io/v1alpha1, Kind=NodeJoin not Ready
              description: Find them with `kubectl get nodejoins,engineplacements,podplacements,volumemoves`.

  - name: another provider's resources neither raise an alert nor stand in for ours
    input_series:
      - {series: 'crossplane_managed_resource_exists{gvk="s3.aws.upbound.io/v1beta1, Kind=Bucket"}', values: 1x60}
      - {series: 'crossplane_managed_resource_ready{gvk="s3.aws.upbound.io/v1beta1, Kind=Bucket"}', values: 0x60}
      - {series: 'crossplane_managed_resource_synced{gvk="s3.aws.upbound.io/v1beta1, Kind=Bucket"}', values: 0x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="DevEnvProviderAbsent"}', value: 1}]

  - name: repairs and failures that go on, but not a burst of either
    input_series:
      - {series: 'crossplane_managed_resource_exists{gvk="nodejoin.crossplane.io/v1alpha1, Kind=NodeJoin"}', values: 0x120}
      - {series: 'devenv_drift_total{step="StartAgent"}', values: 0+1x120}
      - {series: 'devenv_drift_total{step="RaiseTunnel"}', values: 0x40 50x79}
      - {series: 'devenv_function_run_seconds_count{result="ok"}', values: 0+9x120}
      - {series: 'devenv_function_run_seconds_count{result="fatal"}', values: 0x10 3x49 3+1x59}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 22m, exp_samples: []}
      - expr: count by (alertname, step) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - {labels: '{alertname="DevEnvRepairsRepeat", step="StartAgent"}', value: 1}
          - {labels: '{alertname="DevEnvFunctionFailing"}', value: 1}
