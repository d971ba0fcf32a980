# A worker alone, which joins a coordinator that runs with remote.yml. It reads .env and redis.crt in this folder.
services:
  worker:
    extends: { file: services.yml, service: worker }
    environment:
      MFLEET_REDIS: ${MFLEET_REDIS:?set it to rediss://worker:PASSWORD@HOST:6380}
      MFLEET_NAME: ${MFLEET_NAME:-}
      NODE_EXTRA_CA_CERTS: /run/secrets/redis.crt
    secrets: [redis.crt]
    volumes:
      - tuning:/home/mfleet/.config

secrets:
  redis.crt:
    file: redis.crt

volumes:
  tuning:
