# Example alert rules for Prometheus. docs/guides/integrations.md lists the metrics.
groups:
  - name: saccade
    rules:
      - alert: SaccadeDown
        expr: up{job="saccade"} == 0
        for: 1m
        annotations:
          summary: "The agent at {{ $labels.instance }} does not answer"
      - alert: SaccadeNodeFailing
        expr: saccade_node_up == 0 or saccade_node_failing == 1
        for: 1m
        annotations:
          summary: "{{ $labels.node }} is silent or failing: see `saccade status`"
      - alert: SaccadeNodeRestarting
        expr: increase(saccade_node_restarts_total[15m]) > 2
        annotations:
          summary: "{{ $labels.node }} keeps dying"
      - alert: SaccadeSensorSilent
        expr: saccade_sensor_age_seconds > 60
        annotations:
          summary: "{{ $labels.sensor }} has sent nothing for {{ $value | humanizeDuration }}"
      - alert: SaccadeGaugeUnknown
        expr: saccade_reading_known == 0
        for: 5m
        annotations:
          summary: "{{ $labels.gauge }} has no value, so the rules on it cannot fire"
      - alert: SaccadeDroppingMessages
        expr: increase(sum without (topic) (saccade_dropped_messages_total)[10m:]) > 0
        annotations:
          summary: "{{ $labels.node }} is losing messages"
      - alert: SaccadeAlertsUndelivered
        expr: saccade_alerts_waiting > 0
        for: 10m
        annotations:
          summary: "{{ $labels.speaker }} cannot deliver its alerts"
      - alert: SaccadeSevereIncident
        expr: increase(saccade_incidents_total{severity=~"error|critical"}[5m]) > 0
        annotations:
          summary: "An incident of {{ $labels.rule }}{{ $labels.watch }}"
      - alert: SaccadeStopped
        expr: saccade_stopped == 1
        for: 15m
        annotations:
          summary: "The agent is stopped, until `saccade resume`"
