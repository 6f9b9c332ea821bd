apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../models, job.yaml]
# The job has its own copy of the models, which the server's edits leave alone.
nameSuffix: -corpus
labels:
  - pairs: {app.kubernetes.io/name: tokend, app.kubernetes.io/component: corpus}
    includeTemplates: true
images:
  # Name the image as you pushed it.
  - {name: tokend, newName: tokend, newTag: 0.1.0}
