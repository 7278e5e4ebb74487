# The servers keep nothing on disk. This is a StatefulSet for its pods' names: for a preview, a
# worker connects to the one server that has the visitor.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: server
spec:
  replicas: 2
  serviceName: peers
  podManagementPolicy: Parallel
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10000
        runAsGroup: 10000
        fsGroup: 10000
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: server}
      containers:
        - name: server
          image: postern
          args:
            - serve
            - --listen=0.0.0.0:8640
            - --public-url=https://postern.example.com
            - --preview-url=https://*.preview.example.net
            - --advertise=https://$(POD_NAME).peers.postern.svc.cluster.local:8640
            - --tls-cert=/etc/postern/tls/tls.crt
            - --tls-key=/etc/postern/tls/tls.key
            - --config=/etc/postern/config/config.yaml
            - --concurrency=64
            - --slots=0
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - {name: POSTERN_DATABASE_FILE, value: /etc/postern/secrets/database}
            - {name: POSTERN_WEBHOOK_SECRET_FILE, value: /etc/postern/secrets/webhook-secret}
          ports:
            - {name: https, containerPort: 8640}
          # /healthz fails with the database, which a restart would not mend.
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 4
          livenessProbe:
            tcpSocket: {port: https}
          # A migration comes before it listens.
          startupProbe:
            tcpSocket: {port: https}
            periodSeconds: 2
            failureThreshold: 300
          # It serves on until the Service has stopped sending it requests.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/postern/config, readOnly: true}
            - {name: secrets, mountPath: /etc/postern/secrets, readOnly: true}
            - {name: keys, mountPath: /etc/postern/keys, readOnly: true}
            - {name: tls, mountPath: /etc/postern/tls, readOnly: true}
            - {name: state, mountPath: /var/lib/postern}
      volumes:
        - name: config
          configMap: {name: config}
        - name: secrets
          secret: {secretName: server, defaultMode: 0440}
        - name: keys
          secret: {secretName: keys, defaultMode: 0440}
        - name: tls
          secret: {secretName: tls, defaultMode: 0440}
        - name: state
          emptyDir: {sizeLimit: 1Gi}
