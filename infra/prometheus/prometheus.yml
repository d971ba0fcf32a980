# The Compose overlay's Prometheus. For one of your own, copy the job and the rules.
global:
  scrape_interval: 30s
  # A busy coordinator writes a large fleet's series in slices, between its other work.
  scrape_timeout: 25s
  evaluation_interval: 30s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: mfleet
    authorization:
      credentials_file: /run/mfleet/viewer-key
    static_configs:
      - targets: ["coordinator:8080"]
