"""What MQTT gauges and the `mqtt` speaker share."""
