package dev.pollwatch.query.report;

import dev.pollwatch.assess.Assessment;
import dev.pollwatch.query.Database;
import dev.pollwatch.table.Table;
import java.util.List;

/** What the tables hold on requests and resources, beyond the assessment. */
record RequestDetails(
        List<SlowRequest> slowestRequests, List<Wait> waits, List<ResourceUsage> resources) {
    static RequestDetails read(Database database, Assessment assessment, TimeAxis axis) {
        database.attach(Table.STACKS, Table.PROCESS_WINDOWS);
        return new RequestDetails(
                SlowRequest.read(database, assessment.routes()),
                Wait.read(database),
                ResourceUsage.read(database, axis));
    }
}
