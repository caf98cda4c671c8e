"""One label a row, for a spreadsheet. An output named .tsv gets tabs."""

from typing import IO

from relmark.exports.flat import flat_rows, write_delimited
from relmark.exports.labels import Export


def write(job: Export, stream: IO[bytes]) -> None:
    with flat_rows(job.labels) as (columns, rows):
        write_delimited(columns, rows, stream, "\t" if job.out.suffix.lower() == ".tsv" else ",")
