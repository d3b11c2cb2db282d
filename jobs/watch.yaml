# Follows a fleet's bucket: pollwatch watch --job jobs/watch.yaml
# Flags and -D options win over this file.
pollwatch:
  input: s3://my-traces/dial9-traces
  output: s3://my-results/pollwatch
  detail: notable
  window: 10s
  alerts:
    format: json
    # alertmanager-url: http://alertmanager:9093
  # Thresholds and ignored locations can be set for all services, or for one.
  service.shop.findings.ignore-locations: [src/batch/]
parallelism.default: 4
execution.checkpointing.interval: 1min
# A short outage of the bucket then costs no restart.
execution.checkpointing.tolerable-failed-checkpoints: 3
