# Prometheus rules for pollwatch watch. Only the first four page; route on the severity label.
# A ServiceMonitor without honorLabels renames our service label, so the fleet's rules rename it back.
groups:
  - name: pollwatch-fleet
    rules:
      # A finding stays active for 150 s, so a stall of seconds pages nobody, even if two segments show it.
      - alert: RouteDown
        expr: |
          sum by (service, kind) (label_replace(
            flink_taskmanager_job_task_operator_service_kind_severity_activeFindings{severity="critical", kind=~"route_slower|route_failing|requests_hung"},
            "service", "$1", "exported_service", "(.+)")) > 0
        for: 4m
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.service }} has a route that is down: {{ $labels.kind }}"
      - alert: TokioWorkerStuck
        expr: |
          sum by (service) (label_replace(
            flink_taskmanager_job_task_operator_service_stuckWorkers,
            "service", "$1", "exported_service", "(.+)")) > 0
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.service }} has a Tokio worker that is stuck in one poll"
      - alert: TokioTasksNeverRan
        expr: |
          sum by (service) (label_replace(
            flink_taskmanager_job_task_operator_service_kind_severity_activeFindings{kind="tasks_never_ran"},
            "service", "$1", "exported_service", "(.+)")) > 0
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.service }} has ready tasks that its parked workers do not run"
      - alert: TokioCriticalFindings
        expr: |
          sum by (service, kind) (label_replace(
            flink_taskmanager_job_task_operator_service_kind_severity_activeFindings{severity="critical", kind!~"stuck_worker|tasks_never_ran|route_slower|route_failing|requests_hung"},
            "service", "$1", "exported_service", "(.+)")) > 0
        for: 10m
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.service }} has had critical {{ $labels.kind }} findings for 10 minutes"
      - alert: RouteDegraded
        expr: |
          sum by (service, kind) (label_replace(
            flink_taskmanager_job_task_operator_service_kind_severity_activeFindings{severity="warning", kind=~"route_slower|route_failing|requests_hung"},
            "service", "$1", "exported_service", "(.+)")) > 0
        for: 10m
        labels:
          severity: ticket
        annotations:
          summary: "{{ $labels.service }} has had {{ $labels.kind }} findings for 10 minutes"
      - alert: TokioLastingWarnings
        expr: |
          sum by (service, kind) (label_replace(
            flink_taskmanager_job_task_operator_service_kind_severity_activeFindings{severity="warning", kind=~"process_paused|busy_loop|lock_contention|unpolled_work|backpressure|memory_growth|task_leak"},
            "service", "$1", "exported_service", "(.+)")) > 0
        for: 30m
        labels:
          severity: ticket
        annotations:
          summary: "{{ $labels.service }} has had {{ $labels.kind }} findings for 30 minutes"

  - name: pollwatch-health
    rules:
      # A watch that has gone is named for a day. After that this fires only while none runs at all.
      - alert: PollwatchDown
        expr: |
          (group by (job_name, output) (max_over_time(flink_taskmanager_job_task_operator_output_millisSinceSegment[1d]))
            unless on (output) flink_taskmanager_job_task_operator_output_millisSinceSegment)
          or on () absent(flink_taskmanager_job_task_operator_output_millisSinceSegment)
        for: 10m
        labels:
          severity: ticket
        annotations:
          summary: "No pollwatch watch is running{{ with $labels.output }} for {{ . }}{{ end }}"
      - alert: PollwatchNoSegments
        expr: min by (job_name, output) (flink_taskmanager_job_task_operator_output_millisSinceSegment) > 900000
        labels:
          severity: ticket
        annotations:
          summary: "The watch for {{ $labels.output }} has read no segment for 15 minutes"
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
      - alert: PollwatchWrongClocks
        expr: max by (job_name) (flink_taskmanager_job_task_operator_skewedClocks) > 0
        for: 30m
        labels:
          severity: ticket
        annotations:
          summary: "Some hosts' clocks are wrong, or their uploads late; the log of {{ $labels.job_name }} names them"
      - alert: PollwatchCannotAlert
        expr: sum by (job_name) (increase(flink_taskmanager_job_task_operator_numAlertErrors[5m])) > 0
        for: 10m
        labels:
          severity: ticket
        annotations:
          summary: "{{ $labels.job_name }} cannot post findings to Alertmanager"
