# A federation in one file. Try it with:
#   usher dev -f examples/federation.yaml
#   usher allocate --multicluster
# The first two requests fill the rack in Frankfurt, the next two go to the cloud, and the fifth finds all full.

# The hardware that is already paid for comes first.
apiVersion: multicluster.agones.dev/v1
kind: GameServerAllocationPolicy
metadata:
  name: frankfurt
  labels:
    topology.kubernetes.io/region: eu
    hardware: owned
spec:
  priority: 1
  weight: 100
  connectionInfo:
    clusterName: frankfurt
---
# Two cloud clusters share the overflow, two to one.
apiVersion: multicluster.agones.dev/v1
kind: GameServerAllocationPolicy
metadata:
  name: dublin
  labels:
    topology.kubernetes.io/region: eu
    hardware: cloud
spec:
  priority: 2
  weight: 200
  connectionInfo:
    clusterName: dublin
---
apiVersion: multicluster.agones.dev/v1
kind: GameServerAllocationPolicy
metadata:
  name: virginia
  labels:
    topology.kubernetes.io/region: us
    hardware: cloud
spec:
  priority: 2
  weight: 100
  connectionInfo:
    clusterName: virginia
---
# A GameServer with a status registers a server that something else runs.
kind: List
items:
  - &server
    apiVersion: agones.dev/v1
    kind: GameServer
    metadata:
      name: rack-a
      clusterName: frankfurt
      labels: &labels { game: arena, version: 1.10 }
    status: &status
      state: Ready
      address: 192.0.2.1
      ports: [{ name: game, port: 7777 }]
      counters:
        rooms: { count: 0, capacity: 8 }
  - <<: *server
    metadata: { name: rack-b, clusterName: frankfurt, labels: *labels }
    status: { <<: *status, address: 192.0.2.2 }
  - <<: *server
    metadata: { name: cloud-a, clusterName: dublin, labels: *labels }
    status: { <<: *status, address: 198.51.100.1 }
  - <<: *server
    metadata: { name: cloud-b, clusterName: virginia, labels: *labels }
    status: { <<: *status, address: 203.0.113.1 }
