"""Slow results, stored under a digest of everything that they depend on.

A key never changes its value, so nothing goes stale. Each shard is a SQLite file: a killed run leaves
whole entries, and runs can share a folder. What is damaged is dropped and computed again.
"""

import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import batched
from pathlib import Path

import orjson
import xxhash

from relmark.engine.errors import InputError, Location
from relmark.knowledge.cores import on_all_cores
from relmark.knowledge.progress import report

SUFFIX = ".relmark-cache"
_BUSY_SECONDS = 600  # writers hold the lock for one batch; this only ends a wait on a stuck process
_KEYS_PER_QUERY = 900  # under SQLite's oldest limit on parameters
_CREATE = "CREATE TABLE IF NOT EXISTS entry (key BLOB PRIMARY KEY, crc INTEGER, value BLOB)"
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def digest(*parts: object) -> bytes:
    """A key for JSON-like values: strings, numbers, lists, tuples, dicts, dataclasses, bytes, arrays."""
    return xxhash.xxh3_128_digest(orjson.dumps(parts, _plain, orjson.OPT_SERIALIZE_NUMPY))


def folder_version(folder: str) -> object:
    """What a model's results are cached under, since a folder's files may change while its name does not."""
    files = sorted(file for file in Path(folder).rglob("*") if file.is_file())
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return xxhash.xxh3_128_hexdigest(value)
    if isinstance(value, tuple):
        return list(value)
    raise TypeError(f"cannot digest a {type(value).__name__}")


def _make_private(path: Path) -> None:
    """SQLite gives its journal the same permissions."""
    with suppress(FileExistsError):
        path.touch(0o600, exist_ok=False)
    with suppress(OSError):  # it may be another account's, or just cleared
        if path.stat().st_mode & 0o077:
            path.chmod(0o600)


class Cache:
    """A folder of shards, one for each kind of result. With no folder, nothing is kept."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder

    def each[T](
        self,
        shard: str,
        version: object,
        items: Sequence[T],
        compute: Callable[[list[T]], Iterable[bytes]],
        batch: int = 256,
        *,
        task: str = "",
        run: Callable[..., Iterator[list[bytes]]] = on_all_cores,
        keep: bool = True,
    ) -> list[bytes]:
        """One result an item. `compute` sees each distinct missing item once, `batch` at a time.

        `version` is whatever else the results depend on, such as the model. `task` names the progress, and
        `run` is `map` where the work must stay in this process. Without `keep`, no result is added.
        """
        prefix = digest(version).hex()
        keys = [digest(prefix, item) for item in items]
        found = self.get(shard, keys)
        missing = {key: item for key, item in zip(keys, items, strict=True) if key not in found}
        parts, done = list(batched(missing, batch, strict=False)), 0
        results = run(lambda part: list(compute([missing[key] for key in part])), parts)
        if task and parts:
            report(task, 0, len(missing))
        for part, values in zip(parts, results, strict=True):
            computed = dict(zip(part, values, strict=True))
            self.put(shard, computed if keep else {})
            found |= computed
            if task:
                report(task, done := done + len(part), len(missing))
        return [found[key] for key in keys]

    def one(self, shard: str, key: object, compute: Callable[[], bytes]) -> bytes:
        return self.each(shard, None, [key], lambda _: [compute()])[0]

    def get(self, shard: str, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found = {}
        if self.folder and keys:
            with self._open(shard) as store:
                store.execute(_CREATE)
                for start in range(0, len(keys), _KEYS_PER_QUERY):
                    part = keys[start : start + _KEYS_PER_QUERY]
                    query = f"SELECT key, crc, value FROM entry WHERE key IN ({','.join('?' * len(part))})"
                    for key, crc, value in store.execute(query, part):
                        if isinstance(value, bytes) and crc == zlib.crc32(value, zlib.crc32(key)):
                            found[key] = value
        return found

    def put(self, shard: str, entries: dict[bytes, bytes]) -> None:
        if self.folder and entries:
            rows = ((key, zlib.crc32(value, zlib.crc32(key)), value) for key, value in entries.items())
            with self._open(shard) as store, store:
                store.execute("PRAGMA synchronous = OFF")  # what a power cut damages is computed again
                store.execute(_CREATE)
                store.executemany("INSERT OR REPLACE INTO entry VALUES (?, ?, ?)", rows)

    def values(self, shard: str) -> list[bytes]:
        keys = []
        if shard in self.sizes():
            with self._open(shard) as store:
                keys = [key for (key,) in store.execute("SELECT key FROM entry")]
        return list(self.get(shard, keys).values())

    def sizes(self) -> dict[str, int]:
        """Bytes on disk, by shard."""
        files = sorted(self.folder.glob(f"*{SUFFIX}")) if self.folder else []
        return {file.stem: file.stat().st_size for file in files}

    def clear(self, shard: str) -> None:
        assert self.folder
        for ending in ("-journal", ""):
            (self.folder / f"{shard}{SUFFIX}{ending}").unlink(missing_ok=True)

    @contextmanager
    def _open(self, shard: str) -> Iterator[sqlite3.Connection]:
        assert self.folder
        path = self.folder / f"{shard}{SUFFIX}"
        try:
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)  # entries hold the user's text
            _make_private(path)  # the folder may be an older one, which others can read
            with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as store:
                yield store
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", -1) & 0xFF in _DAMAGED:
                self.clear(shard)
                return
            hint = "Free some space, or choose another folder with --cache."
            raise InputError(f"the cache cannot be used: {error}", Location(str(path)), hint) from None
