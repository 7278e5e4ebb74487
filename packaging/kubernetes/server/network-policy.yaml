apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: server
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    # The workers' namespace has this label. Give it to your gateway's and to Prometheus's.
    - from:
        - namespaceSelector:
            matchLabels: {postern-client: "true"}
      ports: [{port: 8640}]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    # PostgreSQL. Add a `to` that names yours.
    - ports: [{port: 5432}]
    # GitHub, KMS and the other services that it calls.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
      ports: [{port: 443}]
