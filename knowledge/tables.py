"""Arrow tables from rows, and as bytes for the cache and for records of runs."""

from collections.abc import Collection, Mapping
from typing import Any

import pyarrow as pa

_WORTH_COMPRESSING = 1 << 16  # bytes


def to_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    # Each pattern has a small table of its own, which costs more to compress than to store.
    options = pa.ipc.IpcWriteOptions(compression="lz4" if table.nbytes > _WORTH_COMPRESSING else None)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def from_bytes(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data).read_all()


def from_rows(schema: pa.Schema, rows: Collection[tuple[Any, ...]]) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()


def pack(parts: Mapping[str, bytes]) -> bytes:
    """Named byte strings as one."""
    return to_bytes(pa.table({name: pa.array([part], pa.large_binary()) for name, part in parts.items()}))


def unpack(data: bytes) -> dict[str, bytes]:
    return {name: values[0] for name, values in from_bytes(data).to_pydict().items()}
