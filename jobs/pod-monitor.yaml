# Has the Prometheus Operator scrape jobs/flink-deployment.yaml.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: pollwatch
spec:
  selector:
    matchLabels: {app: pollwatch, type: flink-native-kubernetes}
  podMetricsEndpoints:
    - port: metrics
      # Keeps our service label, which is the traced service. A ServiceMonitor needs this too.
      honorLabels: true
