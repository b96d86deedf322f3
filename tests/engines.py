"""Real databases and frame libraries, each as a function from a model and rows to what its export gives."""

import math
import sqlite3
from contextlib import closing
from datetime import UTC, date
from decimal import Decimal

import duckdb
import narwhals as nw
import pandas as pd
import polars as pl
import pyarrow as pa

import dtree_fp as dt

LABEL_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}
NULLABLE = {
    pa.string(): pd.StringDtype(),
    pa.bool_(): pd.BooleanDtype(),
    pa.int64(): pd.Int64Dtype(),
    pa.float64(): pd.Float64Dtype(),
}
NUMBER = "#"  # The column that keeps the rows in order.


def arrow_type(feature):
    if feature.has_levels:
        return LABEL_TYPES[type(feature.levels[0])]
    times = pa.timestamp("us", "Asia/Kolkata" if feature.utc else None)
    return {"number": pa.float64(), "date": pa.date32(), "datetime": times}[feature.kind]


def as_arrow(model, rows):
    """Rows in typed columns, where NaN and null stay apart."""
    return pa.Table.from_pylist(rows, pa.schema((f.name, arrow_type(f)) for f in model.schema.features))


def numbered(table):
    return table.append_column(NUMBER, pa.array(range(len(table))))


def quoted(name, mark='"'):
    return mark + name.replace(mark, 2 * mark) + mark


def cells(table):
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def for_sqlite(cell):
    return cell.isoformat() if isinstance(cell, date) else str(cell) if isinstance(cell, Decimal) else cell


def on_sqlite(model, table, **output):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({', '.join(map(quoted, table.column_names))})")
        rows = [list(map(for_sqlite, row)) for row in cells(table)]
        database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * table.num_columns)})", rows)
        return [row[0] for row in database.execute(f"SELECT {dt.to_sql(model, 'sqlite', **output)} FROM t")]


DUCKDB = duckdb.connect(config={"threads": 1})
DUCKDB.execute("SET TimeZone = 'UTC'")


def on_duckdb(model, table, **output):
    DUCKDB.register("t", table)
    return [
        row[0] for row in DUCKDB.execute(f"SELECT {dt.to_sql(model, 'duckdb', **output)} FROM t").fetchall()
    ]


def postgres_type(arrow):
    if pa.types.is_timestamp(arrow):
        return "timestamptz" if arrow.tz else "timestamp"
    names = {
        "string": "text",
        "large_string": "text",
        "int64": "int8",
        "double": "float8",
        "float": "float4",
        "bool": "bool",
    }
    return "date" if pa.types.is_date(arrow) else names.get(str(arrow), "numeric")


def on_postgres(connection):
    def run(model, table, **output):
        table = numbered(table)
        columns = ", ".join(f"{quoted(field.name)} {postgres_type(field.type)}" for field in table.schema)
        with connection.transaction(force_rollback=True), connection.cursor() as cursor:
            cursor.execute(f"CREATE TEMPORARY TABLE t ({columns})")
            with cursor.copy("COPY t FROM STDIN") as copy:
                for row in cells(table):
                    # PostgreSQL would round nanoseconds as it stores them.
                    copy.write_row([c.floor("us") if isinstance(c, pd.Timestamp) else c for c in row])
            cursor.execute(
                f"SELECT {dt.to_sql(model, 'postgres', **output)} FROM t ORDER BY {quoted(NUMBER)}"
            )
            return [row[0] for row in cursor]

    return run


def mysql_type(arrow):
    if pa.types.is_temporal(arrow):
        return "date" if pa.types.is_date(arrow) else "timestamp(6)" if arrow.tz else "datetime(6)"
    return {"int64": "bigint", "double": "double", "bool": "boolean"}.get(
        str(arrow), "text COLLATE utf8mb4_0900_bin"
    )


def for_mysql(cell):
    """The cell, or None if MySQL cannot store it."""
    if getattr(cell, "tzinfo", None):
        return cell if 1970 < cell.year < 2038 else None
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def on_mysql(connection):
    def run(model, table, **output):
        columns = ", ".join(f"{quoted(field.name, '`')} {mysql_type(field.type)}" for field in table.schema)
        rows = [
            [str(c.astimezone(UTC)) if getattr(c, "tzinfo", None) else c for c in row] for row in cells(table)
        ]
        with connection.cursor() as cursor:
            cursor.execute("SET time_zone = '-05:00'")
            cursor.execute("DROP TEMPORARY TABLE IF EXISTS t")
            cursor.execute(f"CREATE TEMPORARY TABLE t ({columns})")
            cursor.executemany(f"INSERT INTO t VALUES ({', '.join(['%s'] * table.num_columns)})", rows)
            cursor.execute(f"SELECT {dt.to_sql(model, 'mysql', **output)} FROM t")
            return [row[0] for row in cursor]

    return run


def on_frame(convert):
    def run(model, table, **output):
        frame = nw.from_native(convert(numbered(table))).select(NUMBER, result=dt.to_expr(model, **output))
        return frame.lazy().collect().sort(NUMBER)["result"].to_list()

    return run


def to_pandas(table, nullable=()):
    """With NumPy's types, but for the ``nullable`` ones, and integers, which a gap would turn into floats."""
    return table.to_pandas(types_mapper={arrow: NULLABLE[arrow] for arrow in (pa.int64(), *nullable)}.get)


DATABASES = {"sqlite": on_sqlite, "duckdb": on_duckdb}
FRAMES = {
    "pandas": on_frame(to_pandas),
    "pandas-nullable": on_frame(lambda table: to_pandas(table, NULLABLE)),
    "polars": on_frame(pl.from_arrow),
    "arrow": on_frame(lambda table: table),
    "duckdb-frame": on_frame(DUCKDB.from_arrow),
}
