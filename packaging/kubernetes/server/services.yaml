apiVersion: v1
kind: Service
metadata:
  name: server
spec:
  ports:
    - {name: https, port: 8640, targetPort: https, appProtocol: https}
---
apiVersion: v1
kind: Service
metadata:
  name: peers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  ports:
    - {name: https, port: 8640, targetPort: https, appProtocol: https}
