# Take a room on a running server if one has any left, else open a new server:
#   usher allocate -f examples/allocation.yaml
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  multiClusterSetting:
    enabled: true
  selectors:
    - gameServerState: Allocated
      matchLabels: { game: arena }
      counters:
        rooms: { minAvailable: 1 }
    - gameServerState: Ready
      matchLabels: { game: arena }
  counters:
    rooms: { action: Increment, amount: 1 }
