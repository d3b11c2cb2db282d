package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import dev.pollwatch.store.table.Rollup;
import dev.pollwatch.store.table.Table;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a step waits, from task dumps.
 *
 * @param awaits the innermost future
 * @param function the innermost of the step's own crate, unless it was inlined
 * @param share of the step's dumps
 * @param stack from the leaf to the root
 */
public record StepWait(
        String service,
        String route,
        String step,
        String awaits,
        @Nullable String function,
        long dumps,
        double share,
        List<String> stack) {
    private static final int MAX_STEPS = 100;
    private static final int PER_STEP = 3;

    /**
     * A capture has a stack for all that the task awaits, such as its idle connection. Only those that pass through the
     * step's crate or an instrumented future are the step's own.
     */
    public static List<StepWait> read(Database database) {
        database.attach(Rollup.AWAITS);
        if (!database.hasRows("sum_awaits")) {
            return List.of();
        }
        database.attachOnce(Table.STACKS);
        String sql = """
                FROM (
                  SELECT *, frames AS stack, sum(dumps) OVER steps AS step_dumps, round(dumps / step_dumps, 4) AS share
                  FROM (
                    SELECT service, route, step, stack_id, awaits, "function", sum(dumps) AS dumps FROM sum_awaits
                    WHERE route IS NOT NULL AND step IS NOT NULL AND awaits IS NOT NULL GROUP BY ALL)
                  JOIN stacks USING (stack_id)
                  WHERE "function" IS NOT NULL OR contains(array_to_string(frames, ' '), '::Instrumented')
                  WINDOW steps AS (PARTITION BY service, route, step)
                  QUALIFY row_number() OVER (steps ORDER BY dumps DESC, stack_id) <= ?)
                QUALIFY dense_rank() OVER (ORDER BY step_dumps DESC, service, route, step) <= ?
                ORDER BY step_dumps DESC, service, route, step, dumps DESC, stack_id""";
        return database.list(StepWait.class, sql, PER_STEP, MAX_STEPS);
    }
}
