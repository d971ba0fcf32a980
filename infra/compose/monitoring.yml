# Overlay: Prometheus with the alert rules, and Grafana with one board. Both are published on loopback only.
# Neither runs as root, so infra/prometheus and infra/grafana must be readable by all.
x-monitor: &monitor
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: "5" }
  # Prometheus asks for no password, so it shares no network with the workers.
  networks: [monitoring]

services:
  prometheus:
    <<: *monitor
    image: ${MFLEET_PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    # Prometheus takes a secret from a file, and not from its environment.
    entrypoint:
      - sh
      - -c
      - >-
        printenv MFLEET_METRICS_KEY >/run/mfleet/viewer-key &&
        exec prometheus --config.file=/etc/mfleet/prometheus.yml --storage.tsdb.path=/prometheus
        --storage.tsdb.retention.size=10GB
    environment:
      MFLEET_METRICS_KEY: ${MFLEET_METRICS_KEY:?set it to the key that mfleet keys add prometheus --role viewer gives}
    tmpfs: ["/run/mfleet:mode=1777"]
    ports:
      - ${MFLEET_PUBLISH_PROMETHEUS:-127.0.0.1:9090}:9090
    volumes:
      - ./infra/prometheus:/etc/mfleet:ro
      - prometheus:/prometheus
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 10s
      timeout: 5s
      start_period: 5m

  grafana:
    <<: *monitor
    image: ${MFLEET_GRAFANA_IMAGE:-grafana/grafana:12.3.3}
    environment:
      # Read at the first start only. Later, change it in Grafana.
      GF_SECURITY_ADMIN_PASSWORD: ${MFLEET_GRAFANA_PASSWORD:?set it to a password for the user admin of Grafana}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/mfleet.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    ports:
      - ${MFLEET_PUBLISH_GRAFANA:-127.0.0.1:3000}:3000
    volumes:
      - ./infra/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./infra/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      timeout: 5s
      start_period: 5m

  coordinator:
    networks:
      default: {}
      monitoring: {}

networks:
  monitoring:

volumes:
  prometheus:
  grafana:
