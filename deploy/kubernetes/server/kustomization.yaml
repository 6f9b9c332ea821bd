apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../models, deployment.yaml, service.yaml, autoscaler.yaml, disruption-budget.yaml]
labels:
  - pairs: {app.kubernetes.io/name: tokend, app.kubernetes.io/component: server}
    includeSelectors: true
images:
  # Name the image as you pushed it.
  - {name: tokend, newName: tokend, newTag: 0.1.0}
