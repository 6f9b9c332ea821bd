groups:
  - name: tokend
    rules:
      - alert: TokendReplicaDown
        # A scrape by annotations has one job for all pods, and copies their labels.
        expr: up{job="tokend"} == 0 or up{app_kubernetes_io_name="tokend", app_kubernetes_io_component="server"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: TokendModelNotReady
        expr: tokend_model_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.model }} has not loaded on {{ $labels.instance }}. /v1/models says why."

      - alert: TokendModelStale
        expr: tokend_model_stale == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} failed to reload on {{ $labels.instance }}, and would fail a restart."

      - alert: TokendErrors
        expr: sum(rate(tokend_requests_total{status=~"5.."}[5m])) / sum(rate(tokend_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail or are refused as too many."

      # Batches are left out, since they take as long as they are large.
      - alert: TokendSlow
        expr: >-
          histogram_quantile(0.99,
          sum by (le) (rate(tokend_request_duration_seconds_bucket{route=~"/v1/(en|de)code"}[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One single request in a hundred takes over 100 ms.

      - alert: TokendUnknownTokens
        expr: >-
          sum by (model) (rate(tokend_unknown_tokens_total[5m]))
          / sum by (model) (rate(tokend_tokens_total{operation="encode"}[5m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.model }}'s tokens are unknown. Is the language right?"
