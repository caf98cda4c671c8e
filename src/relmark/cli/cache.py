"""`relmark cache`."""

import click

from relmark.cli.console import json_option, note, print_table
from relmark.cli.options import with_inputs
from relmark.engine.errors import InputError, suggest
from relmark.job.inputs import Inputs


@click.command()
@click.argument("action", type=click.Choice(["show", "clear"]), default="show")
@click.argument("shards", nargs=-1)
@json_option
@with_inputs("cache")
def command(inputs: Inputs, action: str, shards: tuple[str, ...], as_json: bool) -> None:
    """Show the cache, or clear it: all, or the named SHARDS."""
    from relmark.knowledge.cache import Cache

    cache = Cache(inputs.cache_folder)
    sizes = cache.sizes()
    for shard in shards:
        if shard not in sizes:
            raise InputError(f"the cache has no shard {shard}", hint=suggest(shard, sizes))
    sizes = {shard: sizes[shard] for shard in shards or sizes}
    if action == "clear":
        for shard in sizes:
            cache.clear(shard)
    print_table([{"shard": shard, "megabytes": size / 1e6} for shard, size in sizes.items()], as_json)
    note(f"{'Cleared ' * (action == 'clear')}{sum(sizes.values()) / 1e6:,.1f} MB in {cache.folder}")
