# Merges the small files of jobs/flink-deployment.yaml's output, with the image of jobs/Dockerfile.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: pollwatch-compact
spec:
  schedule: "5 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          serviceAccountName: flink
          restartPolicy: Never
          containers:
            - name: compact
              image: pollwatch:latest
              imagePullPolicy: IfNotPresent
              command: [/opt/pollwatch/bin/pollwatch]
              # After a backfill of older days, run it once without --from.
              args: [compact, s3://my-results/pollwatch, --from=-3d]
              # DuckDB does the work, outside the heap.
              env: [{name: POLLWATCH_JAVA_OPTS, value: -Xmx512m}]
              resources:
                limits: {cpu: 2, memory: 4Gi}
