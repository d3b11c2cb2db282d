-- Groups findings into incidents, and ranks those by harm.

-- A case is one finding, with the rows that repeat its id added up. An incident is a service, a kind
-- and a subject. A stuck worker is a long poll that has not closed yet, so the two share one.
CREATE TABLE cases AS
SELECT *,
    dense_rank() OVER (ORDER BY service, family, subject) AS incident,
    runtime_stalled_ns >= 1e9 AS frozen
FROM (
    SELECT service, host, boot_id, finding_id, kind,
        CASE kind WHEN 'stuck_worker' THEN 'long_poll' ELSE kind END AS family,
        CASE kind WHEN 'incomplete_data' THEN min(cause)
            ELSE coalesce(min(spawn_loc), min(runtime)) END AS subject,
        max(list_position(['info', 'warning', 'critical'], severity)) AS severity_level,
        min(start_ns) AS start_ns, max(end_ns) AS end_ns,
        sum(occurrences) AS occurrences, max(worst) AS worst, min(unit) AS unit,
        sum(worker_lost_ns) AS worker_lost_ns,
        sum(others_waited_ns) AS others_waited_ns,
        sum(runtime_stalled_ns) AS runtime_stalled_ns,
        min(spawn_loc) AS spawn_loc, min(runtime) AS runtime,
        arg_max(cause, worst) AS cause, arg_max("function", worst) AS "function",
        arg_max(stack_id, worst) AS stack_id,
        arg_max({example_start_ns: example_start_ns, example_end_ns: example_end_ns,
            worker_id: worker_id, task_id: task_id, segment_key: segment_key,
            clock_offset_ns: clock_offset_ns, message: message}, worst) AS example
    FROM findings
    GROUP BY service, host, boot_id, finding_id, kind);

-- A stuck poll that closes is reported by both kinds, so a process counts the larger sum of the two.
CREATE TABLE harms AS
SELECT incident, sum(occurrences) AS occurrences, sum(worker_lost_ns) AS worker_lost_ns,
    sum(others_waited_ns) AS others_waited_ns, sum(runtime_stalled_ns) AS runtime_stalled_ns
FROM (
    SELECT incident, host, boot_id, max(occurrences) AS occurrences, max(worker_lost_ns) AS worker_lost_ns,
        max(others_waited_ns) AS others_waited_ns, max(runtime_stalled_ns) AS runtime_stalled_ns
    FROM (
        SELECT incident, host, boot_id, kind, sum(occurrences) AS occurrences,
            sum(worker_lost_ns) AS worker_lost_ns, sum(others_waited_ns) AS others_waited_ns,
            sum(runtime_stalled_ns) AS runtime_stalled_ns
        FROM cases GROUP BY ALL)
    GROUP BY ALL)
GROUP BY incident;

-- The worst case on each host, with its place among the incident's hosts.
CREATE TABLE host_cases AS
SELECT *, row_number() OVER (PARTITION BY incident ORDER BY stall DESC, worst DESC, host) AS place
FROM (
    SELECT *, CASE WHEN frozen THEN runtime_stalled_ns ELSE 0 END AS stall FROM cases
    QUALIFY row_number() OVER (
        PARTITION BY incident, host ORDER BY stall DESC, worst DESC, kind, start_ns) = 1);

CREATE TABLE examples AS
SELECT incident, place, service, host, boot_id, kind, worst, unit, unnest(example),
    coalesce(frames, []) AS frames
FROM host_cases LEFT JOIN stacks USING (stack_id)
WHERE place <= 3;

CREATE TABLE incidents AS
SELECT *, row_number() OVER (ORDER BY
    -- A frozen runtime issues no wakes, so nobody is seen to wait for it.
    CASE WHEN frozen THEN runtime_stalled_ns ELSE 0 END DESC,
    -- For the same reason, a shorter stall counts as one task waiting throughout. Only polls have
    -- stored harms; other kinds take their place among them by severity.
    CASE WHEN kind = 'long_poll' THEN coalesce(others_waited_ns, 0) + coalesce(runtime_stalled_ns, 0)
        WHEN kind = 'incomplete_data' THEN 0
        WHEN severity = 'critical' THEN 1e9 WHEN severity = 'warning' THEN 100e6 ELSE 0 END DESC,
    worker_lost_ns DESC, occurrences DESC, incident) AS rank
FROM (
    SELECT incident, min(service) AS service, min(family) AS kind,
        ['info', 'warning', 'critical'][max(severity_level)] AS severity,
        arg_max(cause, worst) AS cause, min(spawn_loc) AS spawn_loc,
        CASE WHEN count(DISTINCT runtime) = 1 THEN min(runtime) END AS runtime,
        bool_or(cases.kind = 'stuck_worker') AS stuck, coalesce(bool_or(frozen), false) AS frozen,
        coalesce(max(runtime_stalled_ns), 0) AS longest_stall_ns,
        min(start_ns) AS start_ns, max(end_ns) AS end_ns, max(worst) AS worst, min(unit) AS unit
    FROM cases GROUP BY incident)
JOIN harms USING (incident)
JOIN (
    SELECT incident, list(host ORDER BY place)[:6] AS hosts, count(*) AS host_count
    FROM host_cases GROUP BY incident) USING (incident)
JOIN (
    SELECT incident,
        coalesce((list("function" ORDER BY lost DESC, "function") FILTER ("function" IS NOT NULL))[:3], [])
            AS functions
    FROM (SELECT incident, "function", sum(worker_lost_ns) AS lost FROM cases GROUP BY ALL)
    GROUP BY incident) USING (incident);
