apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tokend
spec:
  maxUnavailable: 1
  # A pod that cannot load its models must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: tokend}
