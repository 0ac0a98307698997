rule_files: [../../../../docs/alert-rules.yml]
tests:
  - interval: 1m
    input_series:
      - series: practice_watch_pane_needs_person{host="box",pane="%1",project="shop"}
        values: 0x4 1x25
      - series: practice_watch_pane_problems{host="box",pane="%1",project="shop"}
        values: 0x4 2x25
      - series: practice_watch_pass_overdue{host="box"}
        values: 0x4 1x25
      - series: practice_watch_pending_alerts{host="box"}
        values: 0x4 3x25
      - series: practice_watch_up{host="box"}
        values: 1x4 0x25
      - series: practice_watch_status_timestamp_seconds{host="box"}
        values: 0+60x4 240x25
    alert_rule_test:
      - {eval_time: 8m, alertname: PracticeWatchNeedsPerson}
      - {eval_time: 8m, alertname: PracticeWatchPassOverdue}
      - {eval_time: 8m, alertname: PracticeWatchDown}
      - {eval_time: 8m, alertname: PracticeWatchAlertsUndelivered}
      - {eval_time: 8m, alertname: PracticeWatchDoorbellProblem}
      - {eval_time: 8m, alertname: PracticeWatchMetricsStale}
      - eval_time: 25m
        alertname: PracticeWatchNeedsPerson
        exp_alerts:
          - exp_labels: {severity: warning, host: box, pane: "%1", project: shop}
            exp_annotations: {summary: "shop (%1 on box) needs a person"}
      - eval_time: 25m
        alertname: PracticeWatchPassOverdue
        exp_alerts:
          - exp_labels: {severity: critical, host: box}
            exp_annotations: {summary: "Panes are watched on box, but no pass is running"}
      - eval_time: 25m
        alertname: PracticeWatchDown
        exp_alerts:
          - exp_labels: {severity: critical, host: box}
            exp_annotations: {summary: "box, or its tmux, does not answer"}
      - eval_time: 25m
        alertname: PracticeWatchAlertsUndelivered
        exp_alerts:
          - exp_labels: {severity: warning, host: box}
            exp_annotations: {summary: "box has alerts that a channel does not take"}
      - eval_time: 25m
        alertname: PracticeWatchDoorbellProblem
        exp_alerts:
          - exp_labels: {severity: info, host: box, pane: "%1", project: shop}
            exp_annotations: {summary: "The doorbells of shop on box have a problem"}
      - eval_time: 25m
        alertname: PracticeWatchMetricsStale
        exp_alerts:
          - exp_labels: {severity: warning, host: box}
            exp_annotations: {summary: "The figures for box are over 10 minutes old"}
