# Flink settings for the launcher's embedded Flink. A job file, -D and flags win over them.
# A cluster has its own config.yaml, and does not read this one.

# A block of events is about 500 kB. Buffers of that size hand it to the next stage in one piece.
taskmanager.memory.segment-size: 512kb
taskmanager.memory.network.min: 128mb
taskmanager.memory.network.max: 128mb
