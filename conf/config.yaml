# Flink settings for the launcher's embedded Flink. A job file, -D and flags win over them.
# A cluster has its own config.yaml, and does not read this one. For example:
#
# state.backend.type: rocksdb
# execution.checkpointing.interval: 30s
