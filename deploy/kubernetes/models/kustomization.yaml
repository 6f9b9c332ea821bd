apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: tokend-models
    files: [t5.toml]
    # With a steady name, an edit is reloaded in place. Without this option, it rolls the pods.
    options: {disableNameSuffixHash: true}
