"""Users' files, read into plain values: records, facts, entity types, schemas and NERO's rules."""

from relmark.knowledge.readers.corpus import FORMATS, read_records
from relmark.knowledge.readers.entity_types import read_types
from relmark.knowledge.readers.facts import Facts, read_facts
from relmark.knowledge.readers.limits import LIMITS
from relmark.knowledge.readers.nero import read_nero
from relmark.knowledge.readers.schemas import read_schema, schema_text

__all__ = [
    "FORMATS",
    "LIMITS",
    "Facts",
    "read_facts",
    "read_nero",
    "read_records",
    "read_schema",
    "read_types",
    "schema_text",
]
