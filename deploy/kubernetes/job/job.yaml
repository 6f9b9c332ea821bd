apiVersion: batch/v1
kind: Job
metadata:
  name: tokend
spec:
  completionMode: Indexed
  # The same number as in `--shard`.
  completions: 8
  parallelism: 8
  backoffLimitPerIndex: 3
  # A shard's next pod waits until the last has ended, since both would write one file.
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      # A wrong flag.
      - action: FailJob
        onExitCodes: {operator: In, values: [2]}
  template:
    spec:
      restartPolicy: Never
      # There is nothing to wait for: the next pod resumes from the checkpoint.
      terminationGracePeriodSeconds: 1
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: encode
          image: tokend
          args:
            - encode
            - --model=t5
            # From /v1/models. A shard that finds another model refuses to start.
            - --fingerprint=f7db699b7bc20a0224f16530a7c20842
            - --format=ids
            - --input=/corpus/train.txt
            - --shard=$(JOB_COMPLETION_INDEX)/8
            - --output=/corpus/train.$(JOB_COMPLETION_INDEX).ids.gz
            - --resume
          envFrom:
            # For HF_TOKEN.
            - secretRef: {name: tokend, optional: true}
          resources:
            requests: {cpu: "2", memory: 256Mi}
            limits: {cpu: "2", memory: 512Mi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: models, mountPath: /config/models, readOnly: true}
            - {name: downloads, mountPath: /var/cache/tokend}
            - {name: corpus, mountPath: /corpus}
      volumes:
        - {name: models, configMap: {name: tokend-models}}
        - {name: downloads, emptyDir: {}}
        # A claim of yours, with ReadWriteMany.
        - {name: corpus, persistentVolumeClaim: {claimName: corpus}}
