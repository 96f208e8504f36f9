# Scrapes one agent that was started with SACCADE_METRICS_PORT=9464:
#   prometheus --config.file config/prometheus.yml --web.listen-address 127.0.0.1:9090
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files:
  - prometheus_alerts.yml
scrape_configs:
  - job_name: saccade
    static_configs:
      - targets: ["127.0.0.1:9464"]
