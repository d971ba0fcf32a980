# Alerts for an mfleet coordinator that is scraped under the job name "mfleet". Each fires once for a fleet, not for each worker.
groups:
  - name: mfleet
    rules:
      - alert: MfleetDown
        expr: up{job="mfleet"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The coordinator cannot be scraped
          description: It has stopped, its ledger is damaged, or the key of the scrape was revoked.

      - alert: MfleetNotReady
        expr: mfleet_ready == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Searches are held up
          description: /readyz gives the reason, such as Redis being down or the disk full.

      - alert: MfleetNoWorkers
        expr: >-
          mfleet_thread_seconds_left > 0
          and sum without (state) (mfleet_workers{state=~"working|idle"}) == 0
          and mfleet_ready == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Work is waiting, and no worker can take it
          description: Start a worker, or resume or release one. `mfleet workers` lists them.

      # One step of a large test may take a worker some minutes, so the window is longer.
      - alert: MfleetStalled
        expr: >-
          mfleet_thread_seconds_left > 0
          and sum without (state) (mfleet_workers{state=~"working|idle"}) > 0
          and sum without (outcome) (increase(mfleet_units_total{outcome="recorded"}[5m])) == 0
          and mfleet_ready == 1
        for: 30m
        labels: { severity: critical }
        annotations:
          summary: There are workers and work, but no unit is recorded
          description: See the logs of the coordinator and of a worker.

      - alert: MfleetUnitsLost
        expr: >-
          sum without (outcome) (increase(mfleet_units_total{outcome=~"failed|reclaimed"}[30m]))
          > 10 + 0.1 * sum without (outcome) (increase(mfleet_units_total{outcome="recorded"}[30m]))
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Many units fail, or are taken back from their workers
          description: They are done again, so only time is lost. The coordinator's log names the workers.

      # A failed search stays until it is resumed or deleted, and so does this alert.
      - alert: MfleetSearchFailed
        expr: mfleet_searches{state="failed"} > 0
        labels: { severity: warning }
        annotations:
          summary: "Failed searches: {{ $value }}"
          description: "`mfleet status` gives the reason. Mend it and resume the search, or delete it."

      - alert: MfleetWorkerQuarantined
        expr: mfleet_workers_quarantined > 0
        labels: { severity: warning }
        annotations:
          summary: "Workers in quarantine: {{ $value }}"
          description: "`mfleet workers` gives the reason. See to the card, then release it."

      # A refused worker exits, and stays listed for a week unless it is forgotten.
      - alert: MfleetWorkerRefused
        expr: mfleet_workers{state="refused"} > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Refused workers: {{ $value }}"
          description: They speak another protocol. Run the coordinator's release on them, or forget them.

      - alert: MfleetOverloaded
        expr: nodejs_eventloop_lag_p99_seconds{job="mfleet"} > 0.5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The coordinator is slow to answer
          description: Its event loop is often held for half a second. Give it a faster core or disk, or longer units.
