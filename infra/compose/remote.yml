# Overlay: publishes Redis, over TLS only, for workers on other machines.
services:
  redis:
    environment:
      REDIS_TLS_HOST: ${REDIS_TLS_HOST:?set it to the name or address by which workers reach this machine}
    ports:
      - ${REDIS_PUBLISH:-6380}:6380
