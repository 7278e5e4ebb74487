# It needs an adapter that serves the servers' metric; see docs/deploy.md.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 2
  maxReplicas: 50
  metrics:
    - type: External
      external:
        metric:
          name: postern_slots_wanted
          selector:
            matchLabels: {isolation: namespace}
        # A worker's --slots.
        target: {type: AverageValue, averageValue: "8"}
  behavior:
    # The pod that goes may be a busy one, and its cache goes with it.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - {type: Percent, value: 10, periodSeconds: 60}
