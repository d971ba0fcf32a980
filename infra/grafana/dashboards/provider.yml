apiVersion: 1
providers:
  - name: mfleet
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
