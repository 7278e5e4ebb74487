# docs/deploy.md has the steps, and the Secrets that these refer to.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [server, worker]
images:
  - name: postern
    newName: registry.example.com/postern
    newTag: 0.1.0
