# What docker-compose.yml and worker.yml share. Not for use by itself.
services:
  base:
    build:
      context: ../..
      dockerfile: infra/Dockerfile
      args:
        BASE: ${MFLEET_BASE_IMAGE:-node:22-trixie-slim}
    restart: unless-stopped
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: json-file
      options: { max-size: 10m, max-file: "5" }

  worker:
    extends:
      service: base
    command: [mfleet, worker]
    environment:
      MFLEET_DEVICE: ${MFLEET_DEVICE:-auto}
      MFLEET_THREADS: ${MFLEET_THREADS:-}
      MFLEET_DUTY: ${MFLEET_DUTY:-}
      MFLEET_LOG_LEVEL: ${MFLEET_LOG_LEVEL:-}
      MFLEET_HEALTH_FILE: /tmp/healthy
    healthcheck:
      # In the largest fleets a worker's heartbeats are 50 s apart.
      test: [CMD-SHELL, "find /tmp/healthy -newermt '-90 seconds' | grep -q ."]
      interval: 10s
      timeout: 5s
      # The engine is compiled and self-tested first, which takes minutes on a slow host. The first pass ends this period.
      start_period: 10m
    stop_grace_period: 30s
