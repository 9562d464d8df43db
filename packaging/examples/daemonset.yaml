# Profiles every JVM on every node, and sends the profiles to Grafana Pyroscope.
#
# Build the image from the Dockerfile beside this file, then set `image` and the URL of --push.
apiVersion: v1
kind: Namespace
metadata:
  name: perf-java
  labels:
    # The other levels forbid hostPID and these capabilities.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: perf-java
  namespace: perf-java
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: perf-java
  template:
    metadata:
      labels:
        app.kubernetes.io/name: perf-java
    spec:
      hostPID: true
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: perf-java
          image: registry.example/perf-java:0.2.0
          command: [perf-java]
          args:
            - record
            - --all
            - --no-agent
            - --every=15
            - --push=http://pyroscope.pyroscope.svc:4040
            - --label=host=$(NODE_NAME)
            # For credentials, put a curl config file in the Secret below, under the key "curlrc", and add:
            # - --push-config=/etc/perf-java/curlrc
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [SYS_ADMIN, SYS_PTRACE, DAC_READ_SEARCH, SYSLOG, IPC_LOCK]
            # The runtime's default profile keeps a container from reading processes outside it.
            appArmorProfile:
              type: Unconfined
          resources:
            requests:
              cpu: 50m
              memory: 256Mi
            limits:
              memory: 2Gi
          volumeMounts:
            - name: push-config
              mountPath: /etc/perf-java
              readOnly: true
      volumes:
        - name: push-config
          secret:
            secretName: perf-java-push
            optional: true
