package dev.pollwatch.store.table;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Rows of {@code stacks} of one service. Their bytes hold each name once, since a stack may have 18 kB of them. */
public record StackRows(String service, List<Row> rows) {
    private static final List<String> LISTS = List.of("frames", "own_functions");

    public void write(WireWriter out) {
        Map<String, Integer> numbers = new LinkedHashMap<>();
        out.text(service).list(rows, (row, to) -> {
            to.i64(row.partition().hoursSinceEpoch()).text(row.text("stack_id"));
            for (String column : LISTS) {
                List<?> names = (List<?>) Objects.requireNonNull(row.get(column));
                to.i32s(names.stream()
                        .mapToInt(name -> numbers.computeIfAbsent((String) name, unseen -> numbers.size()))
                        .toArray());
            }
        });
        out.texts(numbers.keySet());
    }

    public static StackRows read(WireReader in) {
        record Numbered(Row row, List<int[]> lists) {}
        String service = in.text();
        List<Numbered> rows = in.list(from -> new Numbered(
                new Row(Table.STACKS, new Partition(service, from.i64())).set("stack_id", from.text()),
                List.of(from.i32s(), from.i32s())));
        List<String> names = in.texts();
        for (Numbered one : rows) {
            for (int i = 0; i < LISTS.size(); i++) {
                one.row.set(
                        LISTS.get(i),
                        Arrays.stream(one.lists.get(i)).mapToObj(names::get).toList());
            }
        }
        return new StackRows(service, rows.stream().map(Numbered::row).toList());
    }
}
