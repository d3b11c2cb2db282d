# Stores every poll of one service's last two hours: pollwatch backfill --job jobs/backfill.yaml
# Flags and -D options win over this file.
pollwatch:
  input: s3://my-traces/dial9-traces
  output: s3://my-results/incident
  services: [shop]
  from: -2h
  detail: all
  window: 10s
parallelism.default: 4
