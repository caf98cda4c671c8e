"""One label a row, with typed columns."""

from itertools import islice
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from relmark.exports.flat import flat_rows
from relmark.exports.labels import Export

_ROWS_PER_GROUP = 50_000


def write(job: Export, stream: IO[bytes]) -> None:
    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    with flat_rows(job.labels) as (columns, rows):
        schema = pa.schema([(name, types[kind]) for name, kind in columns.items()])
        with pq.ParquetWriter(stream, schema, compression="zstd") as writer:
            while group := list(islice(rows, _ROWS_PER_GROUP)):
                writer.write_table(pa.table(list(zip(*group, strict=True)), schema=schema))
