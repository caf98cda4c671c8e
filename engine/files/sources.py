"""Where `.mln` and `.db` text comes from (files, `.pracmln` archives, includes), and its lines."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from relmark.engine.errors import InputError, Location, suggest
from relmark.engine.files.disk import decode, read_text
from relmark.engine.logic.syntax import BARE, QUOTED, Constant, unquote

MAX_LINE_LENGTH = 10_000_000  # a domain of a million constants fits on one line
MAX_ARCHIVE_MEMBER = 256 << 20  # bytes, unpacked
MAX_RANGE = 1_000_000
MAX_FAULTS = 100  # a file of the wrong kind has one on every line

_ARCHIVE = re.compile(r"(.*\.pracmln)(?::(.+))?")
_COMMENT = re.compile(
    r'("(?:\\[^\n]|[^"\\\n])*+"?|^[ \t]*+///(?!/)[^\n]*)|//[^\n]*|/\*.*?(\*/|\Z)', re.M | re.S
)
DOMAIN = re.compile(r"(\w[\w'-]*+)\s*+=\s*+\{(.*)\}", re.S)
_CONSTANT = re.compile(rf"\s*+({QUOTED}|{BARE})\s*+(?:,|\Z)")
_RANGE = re.compile(r"\s*+(-?[0-9]{1,18})\s*+,\s*+\.\.\.\s*+,\s*+(-?[0-9]{1,18})\s*+")


@dataclass(frozen=True)
class Source:
    """A file, or the `member` of an archive. On the command line that is `project.pracmln:model.mln`."""

    path: Path
    member: str | None = None

    @classmethod
    def at(cls, path: Path, suffix: str) -> Source:
        named = _ARCHIVE.fullmatch(str(path))
        if not named:
            return cls(path)
        archive, wanted = Path(named[1]), named[2]
        members = [name for name in cls(archive)._unzip().decode().split("\n") if name.endswith(suffix)]
        found = [name for name in members if wanted in (None, name, PurePosixPath(name).name)]
        if len(found) != 1:
            cause = f"has no single {wanted or suffix + ' file'}; name one as {archive.name}:NAME{suffix}"
            raise InputError(cause, Location(str(archive)), suggest(wanted or "", members))
        return cls(archive, found[0])

    def __str__(self) -> str:
        return f"{self.path}:{self.member}" if self.member else str(self.path)

    def read(self) -> str:
        return decode(self._unzip(), str(self)) if self.member else read_text(self.path)

    def _unzip(self) -> bytes:
        """The member's content or, with no member, the archive's list of names."""
        try:
            with zipfile.ZipFile(self.path) as archive:
                if self.member is None:
                    return "\n".join(archive.namelist()).encode()
                entry = archive.getinfo(self.member)
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError("only deflate compression is supported")  # the others unpack unbounded
                if entry.file_size > MAX_ARCHIVE_MEMBER:
                    raise ValueError(f"it unpacks to more than {MAX_ARCHIVE_MEMBER >> 20} MB")
                with archive.open(entry) as member:
                    return member.read(entry.file_size)
        except Exception as error:  # zipfile raises a dozen unrelated types for damaged archives
            raise InputError(f"cannot be read as a .pracmln archive: {error}", Location(str(self))) from None

    def include(self, name: str, root: Path, where: Location) -> Source:
        """Errors quote the lines of an included file, so only rule files under `root` may be included."""
        if self.member and not _ARCHIVE.fullmatch(name):
            return Source.at(Path(f"{self.path}:{name}"), ".mln")
        named = _ARCHIVE.fullmatch(name)
        try:
            path = (self.path.parent / (named[1] if named else name)).resolve()
            allowed = path.suffix in (".mln", ".pracmln") and path.is_relative_to(root.resolve())
            exists = allowed and path.is_file()
        except OSError, ValueError, RuntimeError:
            allowed = exists = False
        if not allowed:
            raise InputError("only .mln files in or below the first file's folder can be included", where)
        if not exists:
            raise InputError(f"there is no file {name} to include", where)
        return Source.at(self.path.parent / name, ".mln")


def archive_or_file(path: Path) -> Path:
    """The file on disk behind a path that may name a member of an archive."""
    named = _ARCHIVE.fullmatch(str(path))
    return Path(named[1]) if named else path


def statements(text: str, file: str) -> Iterator[tuple[int, str, str]]:
    """Number, code and source of each line that is not blank. Comments become spaces, so columns hold.

    A `///` line is kept, since it names a rule. A domain in braces may run over several lines.
    """
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    def blank(found: re.Match[str]) -> str:
        if found[2] == "":
            raise InputError(
                "this comment is never closed", Location(file, text.count("\n", 0, found.start()) + 1)
            )
        return found[1] or "\n".join(" " * len(part) for part in found[0].split("\n"))

    sources = text.split("\n")
    lines = enumerate(_COMMENT.sub(blank, text).split("\n") if "/" in text else sources, 1)
    for number, code in lines:
        if len(code) > MAX_LINE_LENGTH:
            raise InputError(
                f"this line is longer than {MAX_LINE_LENGTH:,} characters", Location(file, number)
            )
        if "{" in code and "}" not in code and DOMAIN.match(code.lstrip() + "}"):
            parts = [code]
            while "}" not in parts[-1] and (following := next(lines, None)):
                parts.append(following[1])
            code = " ".join(parts)
        if code and not code.isspace():
            yield number, code, sources[number - 1]


def parse_constants(text: str) -> list[Constant] | None:
    """The constants of a comma-separated list, or None if it is not one."""
    constants, position, text = [], 0, text.rstrip()
    while position < len(text):
        if not (found := _CONSTANT.match(text, position)):
            return None
        quoted, position = found[1].startswith('"'), found.end()
        constants.append(Constant(unquote(found[1]) if quoted else found[1], quoted))
    return constants


def parse_domain(text: str, where: Location | None) -> list[Constant]:
    """What stands between the braces of `type = {A, B}` or `type = {1, ..., 9}`."""
    if span := _RANGE.fullmatch(text):
        numbers = range(int(span[1]), int(span[2]) + 1)
        if not 0 < len(numbers) <= MAX_RANGE:
            raise InputError(f"a range must hold between 1 and {MAX_RANGE:,} numbers", where)
        return [Constant(str(number), quoted=False) for number in numbers]
    if (constants := parse_constants(text)) is None:
        raise InputError("cannot read this domain", where, 'Write it as type = {A, B, "c d"} or {1, ..., 9}.')
    return constants
