package dev.pollwatch.query.report;

import dev.pollwatch.diagnose.verdict.Assessment;
import dev.pollwatch.query.Database;
import dev.pollwatch.store.table.Table;
import java.util.List;

/** What the tables hold on requests and resources, beyond the assessment. */
record RequestDetails(List<SlowRequest> slowestRequests, List<StepWait> waits, List<ResourceSlot> resources) {
    static RequestDetails read(Database database, Assessment assessment, TimeAxis axis) {
        database.attach(Table.STACKS);
        return new RequestDetails(
                SlowRequest.read(database, assessment.routes()),
                StepWait.read(database),
                ResourceSlot.read(database, axis));
    }
}
