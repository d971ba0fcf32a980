# docker compose up -d                            Redis, the coordinator and one worker
# docker compose exec coordinator cat /data/token signs you in at http://localhost:8080
#
# docs/deploy.md has the overlays for GPUs, for HTTPS and for workers on other machines.
services:
  redis:
    extends: { file: infra/compose/services.yml, service: base }
    command: [sh, /opt/mfleet/redis/start.sh]
    volumes:
      - coordinator-secret:/secrets/coordinator
      - worker-secret:/secrets/worker
      - tls:/secrets/tls
    healthcheck:
      test:
        - CMD-SHELL
        - REDISCLI_AUTH=$$(cat /secrets/coordinator/password) redis-cli --user coordinator ping | grep -qx PONG
      interval: 5s
      timeout: 5s
      start_period: 30s

  coordinator:
    extends: { file: infra/compose/services.yml, service: base }
    command: [mfleet, serve]
    environment:
      MFLEET_HOST: 0.0.0.0
      MFLEET_DATA: /data
      MFLEET_REDIS: redis://coordinator@redis:6379
      MFLEET_REDIS_PASSWORD_FILE: /secrets/coordinator/password
      MFLEET_TOKEN: ${MFLEET_TOKEN:-}
      MFLEET_LOG_LEVEL: ${MFLEET_LOG_LEVEL:-}
      MFLEET_ALERT_WEBHOOK: ${MFLEET_ALERT_WEBHOOK:-}
      MFLEET_ALERT_FORMAT: ${MFLEET_ALERT_FORMAT:-}
      MFLEET_ALERT_COMMAND: ${MFLEET_ALERT_COMMAND:-}
      MFLEET_ALERT_EVENTS: ${MFLEET_ALERT_EVENTS:-}
      MFLEET_ALERT_NAME: ${MFLEET_ALERT_NAME:-}
      MFLEET_ALERT_MIN_K: ${MFLEET_ALERT_MIN_K:-}
    ports:
      - ${MFLEET_PUBLISH:-127.0.0.1:8080}:8080
    volumes:
      - ledger:/data
      - coordinator-secret:/secrets/coordinator:ro
    healthcheck:
      # The image has no curl, and on a slow, busy host Node can take longer to start than the timeout.
      test:
        - CMD
        - bash
        - -c
        - exec 3<>/dev/tcp/127.0.0.1/8080 && printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3 && grep -q '^HTTP/1.1 200' <&3
      interval: 10s
      timeout: 5s
      # Compose gives up on the feeds if this ends before the coordinator is ready.
      start_period: 5m
    depends_on:
      redis: { condition: service_healthy }

  worker:
    extends: { file: infra/compose/services.yml, service: worker }
    environment:
      MFLEET_REDIS: redis://worker@redis:6379
      MFLEET_REDIS_PASSWORD_FILE: /secrets/worker/password
    volumes:
      - worker-secret:/secrets/worker:ro
      - tuning:/home/mfleet/.config
    depends_on:
      redis: { condition: service_healthy }

volumes:
  ledger:
  tuning:
  coordinator-secret:
  worker-secret:
  tls:
