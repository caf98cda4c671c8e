"""The answer file of SemEval-2010 Task 8's scorer: an id and one relation on each line."""

from typing import IO

from relmark.exports.labels import Export


def write(job: Export, stream: IO[bytes]) -> None:
    for number, (best, *_) in enumerate(job.candidates(), 1):
        cells = (number if best.id is None else best.id, "Other" if best.is_null else best.relation)
        stream.write("\t".join(" ".join(str(cell).split()) for cell in cells).encode() + b"\n")
