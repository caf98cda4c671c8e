"""What commands print: tables or JSON on standard output, and everything else on standard error."""

import re
from collections.abc import Mapping, Sequence

import click

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def plain(text: object, escape: bool = False) -> str:
    """Users' text, without the control characters that a terminal would obey. JSON can `escape` them."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}" if escape else "\ufffd", str(text))


def note(text: str) -> None:
    click.echo(plain(text), err=True)


def print_json(value: object) -> None:
    import orjson

    click.echo(plain(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode(), escape=True))


def print_table(rows: Sequence[Mapping[str, object]], as_json: bool = False) -> None:
    """Aligned columns that are never cut short, so that they survive a pipe."""
    if as_json:
        print_json(rows)
        return
    if not rows:
        return
    header = [name.replace("_", " ") for name in rows[0]]
    cells = [[_cell(value) for value in row.values()] for row in rows]
    widths = [max(map(len, column)) for column in zip(header, *cells, strict=True)]
    numeric = [any(isinstance(row[name], int | float) for row in rows) for name in rows[0]]
    for line in (header, *cells):
        padded = (c.rjust(w) if n else c.ljust(w) for c, w, n in zip(line, widths, numeric, strict=True))
        click.secho("  ".join(padded).rstrip(), bold=line is header or None)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "-" if value is None else " ".join(plain(value).split())
