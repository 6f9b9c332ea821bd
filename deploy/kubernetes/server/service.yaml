apiVersion: v1
kind: Service
metadata:
  name: tokend
spec:
  ports:
    - {name: http, port: 8080, targetPort: http, appProtocol: http}
