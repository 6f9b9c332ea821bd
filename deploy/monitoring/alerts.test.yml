# For `promtool test rules`: every alert fires for a sick replica, and none for a sound one.
rule_files: [alerts.yml]

tests:
  - name: sick
    interval: 1m
    input_series:
      - {series: 'up{job="tokend"}', values: 0+0x20}
      - {series: 'tokend_model_ready{model="a"}', values: 0+0x20}
      - {series: 'tokend_model_stale{model="b"}', values: 1+0x20}
      - {series: 'tokend_requests_total{status="200"}', values: 0+98x20}
      - {series: 'tokend_requests_total{status="503"}', values: 0+2x20}
      - {series: 'tokend_request_duration_seconds_bucket{route="/v1/encode",le="0.1"}', values: 0+98x20}
      - {series: 'tokend_request_duration_seconds_bucket{route="/v1/encode",le="1"}', values: 0+100x20}
      - {series: 'tokend_request_duration_seconds_bucket{route="/v1/encode",le="+Inf"}', values: 0+100x20}
      - {series: 'tokend_tokens_total{model="b",operation="encode"}', values: 0+100x20}
      - {series: 'tokend_tokens_total{model="b",operation="decode"}', values: 0+900x20}
      - {series: 'tokend_unknown_tokens_total{model="b"}', values: 0+6x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TokendReplicaDown"}', value: 1}
          - {labels: '{alertname="TokendModelNotReady"}', value: 1}
          - {labels: '{alertname="TokendModelStale"}', value: 1}
          - {labels: '{alertname="TokendErrors"}', value: 1}
          - {labels: '{alertname="TokendSlow"}', value: 1}
          - {labels: '{alertname="TokendUnknownTokens"}', value: 1}

  - name: sound, with slow batches and careless clients
    interval: 1m
    input_series:
      - {series: 'up{job="tokend"}', values: 1+0x20}
      - {series: 'tokend_model_ready{model="a"}', values: 1+0x20}
      - {series: 'tokend_model_stale{model="a"}', values: 0+0x20}
      - {series: 'tokend_requests_total{status="200"}', values: 0+500x20}
      - {series: 'tokend_requests_total{status="400"}', values: 0+500x20}
      - {series: 'tokend_requests_total{status="503"}', values: 0+5x20}
      - {series: 'tokend_request_duration_seconds_bucket{route="/v1/encode",le="0.1"}', values: 0+100x20}
      - {series: 'tokend_request_duration_seconds_bucket{route="/v1/encode",le="1"}', values: 0+100x20}
      - {series: 'tokend_request_duration_seconds_bucket{route="/v1/encode",le="+Inf"}', values: 0+100x20}
      - {series: 'tokend_request_duration_seconds_bucket{route="/v1/batch/encode",le="0.1"}', values: 0+0x20}
      - {series: 'tokend_request_duration_seconds_bucket{route="/v1/batch/encode",le="1"}', values: 0+100x20}
      - {series: 'tokend_request_duration_seconds_bucket{route="/v1/batch/encode",le="+Inf"}', values: 0+100x20}
      - {series: 'tokend_tokens_total{model="a",operation="encode"}', values: 0+100x20}
      - {series: 'tokend_unknown_tokens_total{model="a"}', values: 0+4x20}
    promql_expr_test:
      - expr: ALERTS
        eval_time: 20m
        exp_samples: []
