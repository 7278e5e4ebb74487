apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: postern-workers
# Not with includeSelectors, which would also relabel the servers in the NetworkPolicy.
labels:
  - pairs: {app.kubernetes.io/name: postern}
resources:
  - namespace.yaml
  - deployment.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
  - network-policy.yaml
configMapGenerator:
  - name: config
    files: [config.yaml]
