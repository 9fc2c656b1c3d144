# A fleet that keeps two servers free for new matches, and runs at most ten.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: arena
spec:
  template:
    metadata:
      labels: { game: arena }
    spec:
      ports: [{ name: default, protocol: UDP }]
      health: { initialDelaySeconds: 5, periodSeconds: 2, failureThreshold: 3 }
      counters:
        rooms: { count: 0, capacity: 4 }
      lists:
        players: { capacity: 16 }
---
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: arena
spec:
  fleetName: arena
  policy:
    type: Buffer
    buffer: { bufferSize: 2, maxReplicas: 10 }
