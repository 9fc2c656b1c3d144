# A federation to try out: `docker compose up --build`, then open http://127.0.0.1:8080.
# It has no credentials, so its ports are published on loopback only. See docs/deployment.md for the real thing.
name: usher

x-usher: &usher
  build: { context: ., dockerfile: deploy/Dockerfile }
  read_only: true
  cap_drop: [ALL]

x-service: &service
  <<: *usher
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    nats: { condition: service_healthy }
    redis: { condition: service_healthy }
  environment:
    USHER_NATS: nats://nats:4222
    USHER_REDIS: redis://redis:6379
    USHER_OPS_PORT: "9090"
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:9090/ready').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 5s
    timeout: 5s
    retries: 12

services:
  nats:
    image: nats:2.10-alpine
    restart: unless-stopped
    command: nats-server --addr 0.0.0.0 --port 4222 --http_port 8222
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 2s
      retries: 30

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: redis-server --bind 0.0.0.0 --port 6379 --dir /data --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 30

  router-1:
    <<: *service
    command: router --local-cluster eu --http-port 8080 --grpc-port 50051 --insecure --allow-host router-1
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:50051:50051"]

  router-2:
    <<: *service
    command: router --local-cluster eu --http-port 8080 --grpc-port 50051 --insecure --allow-host router-2
    ports: ["127.0.0.1:8081:8080", "127.0.0.1:50052:50051"]

  worker-eu:
    <<: *service
    command: worker --cluster eu

  worker-us:
    <<: *service
    command: worker --cluster us

  worker-ap:
    <<: *service
    command: worker --cluster ap

  demo-data:
    <<: *usher
    command: apply -f /demo.yaml --server http://router-1:8080
    volumes: ["./deploy/compose/demo.yaml:/demo.yaml:ro"]
    depends_on:
      router-1: { condition: service_healthy }
      worker-eu: { condition: service_healthy }
      worker-us: { condition: service_healthy }
      worker-ap: { condition: service_healthy }

volumes:
  redis:
