# Prometheus rules for pollwatch watch. Only the first two page; route on the severity label.
groups:
  - name: pollwatch-fleet
    rules:
      - alert: TokioWorkerStuck
        expr: sum by (service) (flink_taskmanager_job_task_operator_service_stuckWorkers) > 0
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.service }} has a Tokio worker that is stuck in one poll"
      - alert: TokioCriticalFindings
        expr: sum by (service, kind) (flink_taskmanager_job_task_operator_service_kind_severity_activeFindings{severity="critical", kind!="stuck_worker"}) > 0
        for: 10m
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.service }} has had critical {{ $labels.kind }} findings for 10 minutes"

  - name: pollwatch-health
    rules:
      - alert: PollwatchDown
        expr: absent(flink_jobmanager_job_operator_coordinator_enumerator_millisSinceListing)
        for: 10m
        labels:
          severity: ticket
        annotations:
          summary: No pollwatch job is running, so nothing watches the fleet
      - alert: PollwatchNotListing
        expr: max by (job_name) (flink_jobmanager_job_operator_coordinator_enumerator_millisSinceListing) > 300000
        labels:
          severity: ticket
        annotations:
          summary: "{{ $labels.job_name }} has not listed its input for 5 minutes"
      - alert: PollwatchBehind
        expr: min by (job_name) (flink_taskmanager_job_task_operator_segmentLagMillis) > 600000
        for: 15m
        labels:
          severity: ticket
        annotations:
          summary: "{{ $labels.job_name }} reads segments that are over 10 minutes old"
      - alert: PollwatchNotCommitting
        expr: max by (job_name) (changes(flink_jobmanager_job_numberOfCompletedCheckpoints{job_name=~"pollwatch.*"}[15m])) == 0
        for: 15m
        labels:
          severity: ticket
        annotations:
          summary: "{{ $labels.job_name }} completes no checkpoints, so no rows appear"
      - alert: PollwatchLosingSegments
        expr: sum by (status) (increase(flink_taskmanager_job_task_operator_status_numSegments{status!~"ok|duplicate|late"}[15m])) > 0
        for: 30m
        labels:
          severity: ticket
        annotations:
          summary: "Segments keep turning out {{ $labels.status }}; see the segments table"
      - alert: PollwatchCannotAlert
        expr: sum by (job_name) (increase(flink_taskmanager_job_task_operator_numAlertErrors[5m])) > 0
        for: 10m
        labels:
          severity: ticket
        annotations:
          summary: "{{ $labels.job_name }} cannot post findings to Alertmanager"
