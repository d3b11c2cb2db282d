rule_files:
  - ../../../../../../conf/alert-rules.yaml
tests:
  - name: a route that is down pages once, a brief stall does not, and a slower one files a ticket
    interval: 1m
    input_series:
      - series: flink_taskmanager_job_task_operator_service_kind_severity_activeFindings{service="shop", kind="requests_hung", severity="critical"}
        values: 1x20
      - series: flink_taskmanager_job_task_operator_service_kind_severity_activeFindings{service="brief", kind="route_failing", severity="critical"}
        values: 1x3 0x17
      - series: flink_taskmanager_job_task_operator_service_kind_severity_activeFindings{service="mild", kind="route_slower", severity="warning"}
        values: 1x20
    alert_rule_test:
      - eval_time: 4m
        alertname: RouteDown
        exp_alerts:
          - exp_labels: {service: shop, kind: requests_hung, severity: page}
            exp_annotations: {summary: "shop has a route that is down: requests_hung"}
      - {eval_time: 15m, alertname: TokioCriticalFindings}
      - eval_time: 15m
        alertname: RouteDegraded
        exp_alerts:
          - exp_labels: {service: mild, kind: route_slower, severity: ticket}
            exp_annotations: {summary: mild has had route_slower findings for 10 minutes}

  - name: a stuck worker pages at once, and only while it is stuck
    interval: 1m
    input_series:
      - series: flink_taskmanager_job_task_operator_service_stuckWorkers{service="shop"}
        values: 0 1 0
    alert_rule_test:
      - {eval_time: 0m, alertname: TokioWorkerStuck}
      - eval_time: 1m
        alertname: TokioWorkerStuck
        exp_alerts:
          - exp_labels: {service: shop, severity: page}
            exp_annotations: {summary: shop has a Tokio worker that is stuck in one poll}
      - {eval_time: 2m, alertname: TokioWorkerStuck}

  - name: only critical findings that last page
    interval: 1m
    input_series:
      - series: flink_taskmanager_job_task_operator_service_kind_severity_activeFindings{service="shop", kind="long_poll", severity="critical"}
        values: 1x20
      - series: flink_taskmanager_job_task_operator_service_kind_severity_activeFindings{service="brief", kind="long_poll", severity="critical"}
        values: 1x3 0x17
      - series: flink_taskmanager_job_task_operator_service_kind_severity_activeFindings{service="mild", kind="long_poll", severity="warning"}
        values: 9x20
    alert_rule_test:
      - {eval_time: 3m, alertname: TokioCriticalFindings}
      - eval_time: 11m
        alertname: TokioCriticalFindings
        exp_alerts:
          - exp_labels: {service: shop, kind: long_poll, severity: page}
            exp_annotations: {summary: shop has had critical long_poll findings for 10 minutes}

  - name: tasks that never ran page at once, and pauses only file a ticket if they go on
    interval: 1m
    input_series:
      - series: flink_taskmanager_job_task_operator_service_kind_severity_activeFindings{service="shop", kind="tasks_never_ran", severity="critical"}
        values: 1x40
      - series: flink_taskmanager_job_task_operator_service_kind_severity_activeFindings{service="shop", kind="process_paused", severity="warning"}
        values: 1x40
    alert_rule_test:
      - eval_time: 0m
        alertname: TokioTasksNeverRan
        exp_alerts:
          - exp_labels: {service: shop, severity: page}
            exp_annotations: {summary: shop has ready tasks that its parked workers do not run}
      - {eval_time: 20m, alertname: TokioCriticalFindings}
      - {eval_time: 20m, alertname: TokioLastingWarnings}
      - eval_time: 31m
        alertname: TokioLastingWarnings
        exp_alerts:
          - exp_labels: {service: shop, kind: process_paused, severity: ticket}
            exp_annotations: {summary: shop has had process_paused findings for 30 minutes}

  - name: a ServiceMonitor's label does not hide the service
    interval: 1m
    input_series:
      - series: flink_taskmanager_job_task_operator_service_stuckWorkers{service="pollwatch-rest", exported_service="shop"}
        values: 1
    alert_rule_test:
      - eval_time: 0m
        alertname: TokioWorkerStuck
        exp_alerts:
          - exp_labels: {service: shop, severity: page}
            exp_annotations: {summary: shop has a Tokio worker that is stuck in one poll}

  - name: a watch that has gone is missed while another runs, and one that has moved is not
    interval: 1m
    input_series:
      - {series: 'flink_taskmanager_job_task_operator_output_millisSinceSegment{job_name="w", output="gone"}', values: 0x5 stale}
      - {series: 'flink_taskmanager_job_task_operator_output_millisSinceSegment{job_name="w", output="moved", tm_id="1"}', values: 0x5 stale}
      - {series: 'flink_taskmanager_job_task_operator_output_millisSinceSegment{job_name="w", output="moved", tm_id="2"}', values: _x7 0x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: PollwatchDown
        exp_alerts:
          - exp_labels: {job_name: w, output: gone, severity: ticket}
            exp_annotations: {summary: No pollwatch watch is running for gone}

  - name: so is one that never ran
    interval: 1m
    alert_rule_test:
      - eval_time: 11m
        alertname: PollwatchDown
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: No pollwatch watch is running}

  - name: a healthy job is quiet
    interval: 1m
    input_series:
      - {series: flink_taskmanager_job_task_operator_output_millisSinceSegment, values: 300000x60}
      - {series: flink_jobmanager_job_operator_coordinator_enumerator_millisSinceListing, values: 2000x60}
      - {series: flink_taskmanager_job_task_operator_segmentLagMillis, values: 5000x60}
      - {series: 'flink_jobmanager_job_numberOfCompletedCheckpoints{job_name="pollwatch watch"}', values: 0+1x60}
      - {series: 'flink_taskmanager_job_task_operator_status_numSegments{status="ok"}', values: 0+500x60}
      - {series: 'flink_taskmanager_job_task_operator_status_numSegments{status="missing"}', values: 0x20 1x40}
      - {series: flink_taskmanager_job_task_operator_numAlertErrors, values: 0x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h}

  - name: a sick job files tickets and pages nobody
    interval: 1m
    input_series:
      - {series: flink_jobmanager_job_operator_coordinator_enumerator_millisSinceListing, values: 0+60000x40 stale}
      - {series: 'flink_taskmanager_job_task_operator_output_millisSinceSegment{output="out"}', values: 0+60000x40 stale}
      - {series: flink_taskmanager_job_task_operator_segmentLagMillis, values: 900000x60}
      - {series: 'flink_jobmanager_job_numberOfCompletedCheckpoints{job_name="pollwatch watch"}', values: 7x60}
      - {series: 'flink_taskmanager_job_task_operator_status_numSegments{status="corrupt"}', values: 0+1x60}
      - {series: flink_taskmanager_job_task_operator_numAlertErrors, values: 0+60x60}
    promql_expr_test:
      - expr: count by (severity) (count_over_time(ALERTS{alertstate="firing"}[1h]))
        eval_time: 1h
        exp_samples:
          - {labels: '{severity="ticket"}', value: 7}
