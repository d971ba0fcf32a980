# For `promtool test rules`. Each instance is a fleet in one condition, and each check lists all the alerts that fire.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a sound fleet raises nothing, whether it is busy, has no work, or has just been given some
    interval: 1m
    input_series:
      - { series: 'up{job="mfleet", instance="busy"}', values: 1x10 0 1x79 }
      - { series: 'up{job="another", instance="busy"}', values: 0x90 }
      - { series: 'mfleet_ready{instance="busy"}', values: 1x10 0 1x79 }
      - { series: 'mfleet_thread_seconds_left{instance="busy"}', values: 1000x90 }
      - { series: 'mfleet_workers{instance="busy", state="working"}', values: 50x90 }
      - { series: 'mfleet_workers{instance="busy", state="refused"}', values: 0x90 }
      - { series: 'mfleet_workers_quarantined{instance="busy"}', values: 0x90 }
      - { series: 'mfleet_searches{instance="busy", state="failed"}', values: 0x90 }
      - { series: 'mfleet_searches{instance="busy", state="running"}', values: 1x90 }
      - { series: 'mfleet_units_total{instance="busy", outcome="recorded"}', values: 0+1000x44 0+1000x45 }
      - { series: 'mfleet_units_total{instance="busy", outcome="reclaimed"}', values: 0+20x44 0+20x45 }
      - { series: 'nodejs_eventloop_lag_p99_seconds{job="mfleet", instance="busy"}', values: 0.05x90 }
      - { series: 'mfleet_ready{instance="empty"}', values: 1x90 }
      - { series: 'mfleet_thread_seconds_left{instance="empty"}', values: 0x90 }
      - { series: 'mfleet_workers{instance="empty", state="idle"}', values: 0x90 }
      - { series: 'mfleet_ready{instance="woken"}', values: 1x90 }
      - { series: 'mfleet_thread_seconds_left{instance="woken"}', values: 0x80 1000x9 }
      - { series: 'mfleet_workers{instance="woken", state="idle"}', values: 1x90 }
      - { series: 'mfleet_units_total{instance="woken", outcome="recorded"}', values: 7x90 }
    promql_expr_test:
      - { expr: 'count_over_time(ALERTS{alertstate="firing"}[90m])', eval_time: 90m, exp_samples: [] }

  - name: each fault raises its own alert, and no other
    interval: 1m
    input_series:
      - { series: 'up{job="mfleet", instance="down"}', values: 0x60 }
      - { series: 'mfleet_ready{instance="no-redis"}', values: 0x60 }
      - { series: 'mfleet_thread_seconds_left{instance="no-redis"}', values: 1000x60 }
      - { series: 'mfleet_workers{instance="no-redis", state="working"}', values: 0x60 }
      - { series: 'mfleet_ready{instance="paused"}', values: 1x60 }
      - { series: 'mfleet_thread_seconds_left{instance="paused"}', values: 1000x60 }
      - { series: 'mfleet_workers{instance="paused", state="paused"}', values: 3x60 }
      - { series: 'mfleet_workers{instance="paused", state="working"}', values: 0x60 }
      - { series: 'mfleet_units_total{instance="paused", outcome="recorded"}', values: 7x60 }
      - { series: 'mfleet_ready{instance="stuck"}', values: 1x60 }
      - { series: 'mfleet_thread_seconds_left{instance="stuck"}', values: 1000x60 }
      - { series: 'mfleet_workers{instance="stuck", state="working"}', values: 3x60 }
      - { series: 'mfleet_units_total{instance="stuck", outcome="recorded"}', values: 7x60 }
      - { series: 'mfleet_units_total{instance="lossy", outcome="recorded"}', values: 0+100x60 }
      - { series: 'mfleet_units_total{instance="lossy", outcome="failed"}', values: 0+8x60 }
      - { series: 'mfleet_units_total{instance="lossy", outcome="reclaimed"}', values: 0+8x60 }
      - { series: 'mfleet_searches{instance="failed", state="failed"}', values: 1x60 }
      - { series: 'mfleet_workers_quarantined{instance="bad-card"}', values: 2x60 }
      - { series: 'mfleet_workers{instance="old", state="refused"}', values: 1x60 }
      - { series: 'nodejs_eventloop_lag_p99_seconds{job="mfleet", instance="slow"}', values: 0.8x60 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - { labels: '{alertname="MfleetDown", instance="down"}', value: 1 }
          - { labels: '{alertname="MfleetNotReady", instance="no-redis"}', value: 1 }
          - { labels: '{alertname="MfleetNoWorkers", instance="paused"}', value: 1 }
          - { labels: '{alertname="MfleetStalled", instance="stuck"}', value: 1 }
          - { labels: '{alertname="MfleetUnitsLost", instance="lossy"}', value: 1 }
          - { labels: '{alertname="MfleetSearchFailed", instance="failed"}', value: 1 }
          - { labels: '{alertname="MfleetWorkerQuarantined", instance="bad-card"}', value: 1 }
          - { labels: '{alertname="MfleetWorkerRefused", instance="old"}', value: 1 }
          - { labels: '{alertname="MfleetOverloaded", instance="slow"}', value: 1 }
    alert_rule_test:
      - alertname: MfleetWorkerQuarantined
        eval_time: 1m
        exp_alerts:
          - exp_labels: { instance: bad-card, severity: warning }
            exp_annotations:
              summary: "Workers in quarantine: 2"
              description: "`mfleet workers` gives the reason. See to the card, then release it."
