# Build the image from deploy/Dockerfile, and push it to a registry of yours.
image:
  repository: usher
  # The tag defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Keeps federations apart on one NATS, such as staging and production. Give all of a federation's releases one name.
federation: ""

router:
  enabled: true
  replicas: 2

  # The URLs of NATS and the control Redis. Put any that holds a password in the Secret named by envSecret instead, as
  # USHER_NATS or USHER_REDIS.
  nats: ""
  redis: ""
  envSecret: ""

  # The cluster that serves requests with multi-cluster off.
  localCluster: local

  # These name Secrets, which the router reloads when they change. Set tokensSecret or clientCaSecret, or else insecure.
  tlsSecret: "" # tls.crt and tls.key
  clientCaSecret: "" # .crt or .pem files
  tokensSecret: "" # tokens.yaml
  insecure: false

  # GameServerAllocationPolicy objects. If any are listed here, the router uses no others.
  policies: []
  # The Secrets that policies name in secretName.
  endpointSecrets: []

  # Give both ports one number to serve both APIs on it, as Agones does on 443.
  service:
    type: ClusterIP
    httpPort: 8080
    grpcPort: 50051
    annotations: {}

  # How long a stopping router goes on serving, while load balancers learn that it is not ready.
  shutdownDelaySeconds: 5

  resources:
    requests: { cpu: 500m, memory: 512Mi }
  extraArgs: []
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

worker:
  enabled: true
  # One worker serves, and the others stand by.
  replicas: 2
  cluster: local

  # The URLs of NATS, with this cluster's user, and of this cluster's Redis. envSecret works as it does for the router.
  nats: ""
  redis: ""
  envSecret: ""

  # Enable this to allocate the Agones GameServers of this Kubernetes cluster.
  kubernetes:
    enabled: false
    # The namespaces that the worker serves and gets rights in. An empty list means all.
    namespaces: []
    scaleJobs: false
    # Whether the worker may record a Kubernetes Event for each allocation and undo.
    events: true

  resources:
    requests: { cpu: 500m, memory: 512Mi }
  extraArgs: []
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Enable this to create a PodMonitor for the Prometheus operator.
podMonitor:
  enabled: false
  labels: {}
