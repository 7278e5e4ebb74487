apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: postern
labels:
  - pairs: {app.kubernetes.io/name: postern, app.kubernetes.io/component: server}
    includeSelectors: true
resources:
  - namespace.yaml
  - stateful-set.yaml
  - services.yaml
  - disruption-budget.yaml
  - network-policy.yaml
configMapGenerator:
  - name: config
    files: [config.yaml]
