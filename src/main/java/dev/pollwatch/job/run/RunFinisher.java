package dev.pollwatch.job.run;

import dev.pollwatch.store.output.OutputFolder;
import java.io.IOException;
import org.apache.flink.api.common.io.FinalizeOnMaster;
import org.apache.flink.api.common.io.OutputFormat;
import org.apache.flink.configuration.Configuration;

/**
 * Marks a backfill finished. It takes no records, and is an output format only because Flink calls those back once
 * every task has finished, which is after the last commit of every sink.
 */
public final class RunFinisher implements OutputFormat<Void>, FinalizeOnMaster {
    private static final long serialVersionUID = 1L;

    private final String output;

    public RunFinisher(String output) {
        this.output = output;
    }

    @Override
    public void finalizeGlobal(FinalizationContext context) throws IOException {
        RunRecord.finishIfInputEnded(new OutputFolder(output));
    }

    @Override
    public void configure(Configuration parameters) {}

    @Override
    public void open(InitializationContext context) {}

    @Override
    public void writeRecord(Void nothing) {}

    @Override
    public void close() {}
}
