# No level but `privileged` admits a pod without the runtime's seccomp filter. So the workers have a
# namespace of their own, away from the servers' Secrets. Let few people make pods in it.
apiVersion: v1
kind: Namespace
metadata:
  name: postern-workers
  labels:
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/audit: restricted
    postern-client: "true"
