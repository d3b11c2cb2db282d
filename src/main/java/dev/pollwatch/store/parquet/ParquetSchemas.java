package dev.pollwatch.store.parquet;

import dev.pollwatch.store.table.Column;
import dev.pollwatch.store.table.ColumnType;
import dev.pollwatch.store.table.Table;
import java.util.ArrayList;
import java.util.List;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Type.Repetition;
import org.apache.parquet.schema.Types;

/** The Parquet form of each table's columns. */
final class ParquetSchemas {
    private ParquetSchemas() {}

    static MessageType of(Table table) {
        return of(table.tableName(), table.columns());
    }

    static MessageType of(String name, List<Column> columns) {
        List<Type> fields = new ArrayList<>();
        for (Column column : columns) {
            fields.add(
                    field(column.name(), column.type(), column.nullable() ? Repetition.OPTIONAL : Repetition.REQUIRED));
        }
        return new MessageType(name, fields);
    }

    private static Type field(String name, ColumnType type, Repetition repetition) {
        return switch (type) {
            case INT32 -> Types.primitive(PrimitiveTypeName.INT32, repetition).named(name);
            case INT64 -> Types.primitive(PrimitiveTypeName.INT64, repetition).named(name);
            case DOUBLE -> Types.primitive(PrimitiveTypeName.DOUBLE, repetition).named(name);
            case BOOLEAN ->
                Types.primitive(PrimitiveTypeName.BOOLEAN, repetition).named(name);
            case TEXT ->
                Types.primitive(PrimitiveTypeName.BINARY, repetition)
                        .as(LogicalTypeAnnotation.stringType())
                        .named(name);
            case TEXT_LIST ->
                Types.list(repetition)
                        .element(field("element", type.itemType(), Repetition.REQUIRED))
                        .named(name);
            case TEXT_MAP, COUNT_MAP, FIGURE_MAP, HISTOGRAM ->
                Types.map(repetition)
                        .key(field("key", type.keyType(), Repetition.REQUIRED))
                        .value(field("value", type.itemType(), Repetition.REQUIRED))
                        .named(name);
        };
    }
}
