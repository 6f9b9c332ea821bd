# For Prometheus Operator, which ignores the pods' annotations.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: tokend
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: tokend, app.kubernetes.io/component: server}
  # The alerts and the dashboard look for the job `tokend`.
  jobLabel: app.kubernetes.io/name
  podMetricsEndpoints:
    - port: http
