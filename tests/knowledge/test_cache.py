import random

import pytest

from relmark import InputError
from relmark.knowledge.cache import Cache

ITEMS = [f"item {i}" for i in range(300)]


def shout(cache, items=ITEMS, version=1):
    computed = []
    results = cache.each(
        "words", version, items, lambda batch: computed.extend(batch) or [i.upper().encode() for i in batch]
    )
    assert results == [item.upper().encode() for item in items]
    return computed


def test_each_item_is_computed_once_for_a_version(tmp_path):
    assert shout(Cache(tmp_path), ["a", "b", "a"]) == ["a", "b"]
    assert shout(Cache(tmp_path), ["b", "c"]) == ["c"]
    assert shout(Cache(tmp_path), ["b"], version=2) == ["b"]


@pytest.mark.parametrize("seed", range(40))
def test_damage_never_changes_a_result(tmp_path, seed):
    shout(Cache(tmp_path))
    rng, (file,) = random.Random(seed), tmp_path.iterdir()
    content = bytearray(file.read_bytes())
    reach = len(content) if seed % 2 else 4096  # the first page holds the header and the schema
    for _ in range(rng.choice([1, 20, 500])):
        content[rng.randrange(reach)] = rng.randrange(256)
    file.write_bytes(content[: rng.randrange(len(content))] if seed % 5 == 0 else content)
    shout(Cache(tmp_path))
    shout(Cache(tmp_path), [*ITEMS, "new"])


def test_a_folder_that_cannot_be_used_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="--cache"):
        shout(Cache(tmp_path / "file"))
