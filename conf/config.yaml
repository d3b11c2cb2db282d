# Flink settings for the launcher's embedded Flink. A job file, -D and flags win over them.
# A cluster has its own config.yaml, and does not read this one.

# A block of events is about 500 kB. Large buffers hand it on with few thread switches.
taskmanager.memory.segment-size: 256kb
taskmanager.memory.network.min: 64mb
taskmanager.memory.network.max: 64mb
