apiVersion: apps/v1
kind: Deployment
metadata:
  name: tokend
spec:
  # The autoscaler owns `replicas`.
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      # Longer than the drain and the stop together.
      terminationGracePeriodSeconds: 35
      automountServiceAccountToken: false
      # A Service called tokend would add variables that start as the settings do.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: tokend}
      initContainers:
        - name: pull
          image: tokend
          args: [pull]
          envFrom: &secrets
            # TOKEND_API_KEYS, without which the server does not start, and any HF_TOKEN or TOKEND_ADMIN_KEY.
            - secretRef: {name: tokend}
          resources: &resources
            requests: {cpu: "1", memory: 512Mi}
            # `threads` and `max_memory_bytes` follow these limits.
            limits: {cpu: "2", memory: 1Gi}
          securityContext: &confined
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts: &mounts
            # No `subPath`, under which a ConfigMap is never updated.
            - {name: models, mountPath: /config/models, readOnly: true}
            - {name: downloads, mountPath: /var/cache/tokend}
      containers:
        - name: tokend
          image: tokend
          args: [serve]
          env:
            # Time for every node and ingress to learn that the pod is going.
            - {name: TOKEND_DRAIN_SECONDS, value: "10"}
            - {name: TOKEND_STOP_SECONDS, value: "20"}
            - {name: TOKEND_WATCH_SECONDS, value: "5"}
          envFrom: *secrets
          ports:
            - {name: http, containerPort: 8080}
          # /healthz answers while the models load, so no startup probe is needed.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          resources: *resources
          securityContext: *confined
          volumeMounts: *mounts
      volumes:
        - {name: models, configMap: {name: tokend-models}}
        - {name: downloads, emptyDir: {}}
