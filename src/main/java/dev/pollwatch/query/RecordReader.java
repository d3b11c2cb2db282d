package dev.pollwatch.query;

import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Reads rows into records: the column {@code spawn_loc} fills the component {@code spawnLoc}. */
final class RecordReader<T extends Record> {
    private final ResultSet rows;
    private final Constructor<T> constructor;
    private final Class<?>[] types;
    private final int[] columns;

    RecordReader(Class<T> type, ResultSet rows) throws SQLException {
        RecordComponent[] components = type.getRecordComponents();
        this.rows = rows;
        this.types = new Class<?>[components.length];
        this.columns = new int[components.length];
        for (int i = 0; i < components.length; i++) {
            types[i] = components[i].getType();
            columns[i] =
                    rows.findColumn(
                            PropertyNamingStrategies.SnakeCaseStrategy.INSTANCE.translate(
                                    components[i].getName()));
        }
        try {
            this.constructor = type.getDeclaredConstructor(types);
        } catch (NoSuchMethodException e) {
            throw new IllegalArgumentException(e);
        }
        constructor.setAccessible(true);
    }

    T read() throws SQLException {
        @Nullable Object[] values = new Object[columns.length];
        for (int i = 0; i < columns.length; i++) {
            values[i] = convert(Values.plain(rows.getObject(columns[i])), types[i]);
        }
        try {
            return constructor.newInstance(values);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** DuckDB picks the width of a number: a sum, for one, has 128 bits. */
    private static @Nullable Object convert(@Nullable Object value, Class<?> type) {
        if (!(value instanceof Number number)) {
            return value;
        } else if (type == int.class) {
            return number.intValue();
        } else if (type == long.class || type == Long.class) {
            return number.longValue();
        }
        return number.doubleValue();
    }
}
