apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  # The autoscaler sets the replicas.
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Kubernetes unmasks /proc only for a pod that has a user namespace.
      hostUsers: false
      # --drain, and two minutes to give back what is left.
      terminationGracePeriodSeconds: 1920
      securityContext:
        runAsNonRoot: true
        runAsUser: 10000
        runAsGroup: 10000
        fsGroup: 10000
      containers:
        - name: worker
          image: postern
          args:
            - worker
            - --server=https://server.postern.svc.cluster.local:8640
            - --config=/etc/postern/config/config.yaml
            - --slots=8
            - --drain=30m
          env:
            - {name: POSTERN_TOKEN_FILE, value: /etc/postern/secrets/token}
            - {name: POSTERN_SERVER_CA, value: /etc/postern/secrets/ca.crt}
          startupProbe:
            exec: {command: [postern, worker, --probe=alive]}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 60
          livenessProbe:
            exec: {command: [postern, worker, --probe=alive]}
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            exec: {command: [postern, worker, --probe=ready]}
            periodSeconds: 10
            timeoutSeconds: 10
          resources:
            requests: {cpu: "4", memory: 17Gi, ephemeral-storage: 64Gi}
            limits: {memory: 17Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            # The kernel gives a sandbox a /proc of its own only where none of this one is hidden.
            procMount: Unmasked
            # The runtime's filter forbids new namespaces, and its profile forbids mounts. Each run
            # has Postern's own filter.
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
          volumeMounts:
            - {name: config, mountPath: /etc/postern/config, readOnly: true}
            - {name: secrets, mountPath: /etc/postern/secrets, readOnly: true}
            - {name: state, mountPath: /var/lib/postern}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: config}
        - name: secrets
          secret: {secretName: worker, defaultMode: 0440}
        - name: state
          emptyDir: {sizeLimit: 63Gi}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
