# For each of a worker's slots. The pod's memory and disk are these times --slots, and the cache.
limits:
  memory: 2G
  disk: 5G
cache:
  size: 20G
# A run reads its project's history from the server, which has a private address and a private CA.
connect_to: ["server.postern.svc.cluster.local:8640::"]
upstream_cas: [/etc/postern/secrets/ca.crt]
