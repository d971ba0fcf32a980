apiVersion: 1
datasources:
  - name: Prometheus
    uid: mfleet-prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
    jsonData:
      # The scrape interval, by which Grafana chooses the window of a rate.
      timeInterval: 30s
