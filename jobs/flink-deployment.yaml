# pollwatch watch under the Flink Kubernetes Operator (1.15 or later), with the image of jobs/Dockerfile.
# The service account needs to read the traces, and to read and write the results.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: pollwatch
spec:
  image: pollwatch:latest
  imagePullPolicy: IfNotPresent
  flinkVersion: v2_2
  serviceAccount: flink
  flinkConfiguration:
    taskmanager.numberOfTaskSlots: "2"
    # Segments and state are on the heap, so little managed memory is of use.
    taskmanager.memory.managed.fraction: "0.05"
    # Or a job that has given up, as after a long outage of the bucket, stays down.
    kubernetes.operator.job.restart.failed: "true"
    # The plugin's own chain does not know the credentials of an EKS service account.
    fs.s3a.aws.credentials.provider: org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider,org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider,com.amazonaws.auth.DefaultAWSCredentialsProviderChain
    high-availability.type: kubernetes
    high-availability.storageDir: s3://my-results/pollwatch/_pollwatch/high-availability
    execution.checkpointing.interval: 1min
    execution.checkpointing.tolerable-failed-checkpoints: "3"
    execution.checkpointing.dir: s3://my-results/pollwatch/_pollwatch/checkpoints
    execution.checkpointing.savepoint-dir: s3://my-results/pollwatch/_pollwatch/savepoints
    metrics.reporter.prometheus.factory.class: org.apache.flink.metrics.prometheus.PrometheusReporterFactory
    metrics.reporter.prometheus.port: "9249"
    metrics.reporter.prometheus.filterLabelValueCharacters: "false"
    metrics.reporter.prometheus.scope.variables.excludes: job_id;task_id;task_attempt_id;task_attempt_num;operator_id
  podTemplate:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9249"
    spec:
      containers:
        - name: flink-main-container
          ports:
            - {name: metrics, containerPort: 9249}
  jobManager:
    resource: {cpu: 1, memory: 2g}
  taskManager:
    resource: {cpu: 2, memory: 8g}
  job:
    jarURI: local:///opt/flink/usrlib/pollwatch-job.jar
    args:
      - watch
      - s3://my-traces/dial9-traces
      - --out=s3://my-results/pollwatch
      - --format=json
      - --alertmanager=http://alertmanager:9093
      - --site-url=https://ops.example.com/pollwatch
    parallelism: 4
    upgradeMode: savepoint
