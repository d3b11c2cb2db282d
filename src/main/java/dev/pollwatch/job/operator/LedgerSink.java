package dev.pollwatch.job.operator;

import dev.pollwatch.ingest.ledger.Entries;
import dev.pollwatch.job.run.Written;
import dev.pollwatch.job.serial.SourceStateSerializer;
import dev.pollwatch.store.output.LedgerImport;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Table;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * Enters each row of {@code segments} in the ledger. The entries wait in the checkpoint that commits the row, so the
 * two agree through any failure.
 */
record LedgerSink(String output) implements Sink<Row>, SupportsCommitter<Entries> {

    @Override
    public CommittingSinkWriter<Row, Entries> createWriter(WriterInitContext context) {
        return new CommittingSinkWriter<>() {
            private Entries entries = new Entries();

            @Override
            public void write(Row row, SinkWriter.Context record) {
                if (row.table() == Table.SEGMENTS) {
                    LedgerImport.add(row, entries);
                }
            }

            @Override
            public void flush(boolean endOfInput) {}

            @Override
            public Collection<Entries> prepareCommit() {
                Entries prepared = entries;
                entries = new Entries();
                return prepared.isEmpty() ? List.of() : List.of(prepared);
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public Committer<Entries> createCommitter(CommitterInitContext context) {
        OutputFolder out = new OutputFolder(output);
        return new Committer<>() {
            private boolean noted;

            @Override
            public void commit(Collection<CommitRequest<Entries>> requests) throws IOException {
                for (CommitRequest<Entries> request : requests) {
                    if (!noted) {
                        Written.LEDGER.note(out);
                        noted = true;
                    }
                    out.ledger().add(request.getCommittable());
                }
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public SimpleVersionedSerializer<Entries> getCommittableSerializer() {
        return new SourceStateSerializer<>(Entries::write, Entries::read, UnaryOperator.identity());
    }
}
