"""A file's bytes, within the limits on size."""

import codecs
import difflib
import gzip
import io
import re
import zlib
from pathlib import Path

from conv_envs.settings import GENERATORS
from conv_envs.validation import InputError, require_memory

MAX_BYTES = 4 * 2**30  # after unpacking
MAX_NODES = 50_000_000
MAX_DEPTH = 100  # of nested GML lists or XML elements
MAX_GZIP_RATIO = 100  # for files that unpack to more than GZIP_ALLOWANCE
GZIP_ALLOWANCE = 16 * 2**20

FORMATS = "edge lists, adjacency matrices, Matrix Market, GML, GraphML, GEXF and Pajek"

_ARCHIVE = re.compile(
    rb"PK\x03\x04|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|.{257}ustar[ \0]", re.S
)


def read_bytes(path: Path) -> bytes:
    """The file's content, gunzipped and without a byte-order mark."""
    try:
        if not path.is_file():
            raise _not_a_file(path)
        size = path.stat().st_size
        _check_size(size)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"can't be read ({error.strerror})") from None
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data)
    if _ARCHIVE.match(data):
        raise InputError(
            "this is an archive or a workbook. Unpack it, or save the sheet as CSV: "
            "only gzipped single files are opened"
        )
    return data.removeprefix(codecs.BOM_UTF8)


def _not_a_file(path: Path) -> InputError:
    if path.exists():
        return InputError("this is a folder or a device, not a network file")
    names = list(GENERATORS)
    if path.parent.is_dir():
        names += [str(other) for other in path.parent.iterdir() if other.is_file()]
    nearest = difflib.get_close_matches(str(path).lower(), GENERATORS, n=1)
    nearest = nearest or difflib.get_close_matches(str(path), names, n=1, cutoff=0.9)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"no such file.{hint} A network is a file or one of {', '.join(GENERATORS)}")


def _gunzip(packed: bytes) -> bytes:
    allowed = max(GZIP_ALLOWANCE, MAX_GZIP_RATIO * len(packed))
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(packed)) as stream:
            while unpacked.write(stream.read(2**22)):
                _check_size(unpacked.tell())
                if unpacked.tell() > allowed:
                    raise InputError(
                        f"it unpacks to over {MAX_GZIP_RATIO} times its size, which is the limit "
                        f"past {GZIP_ALLOWANCE >> 20} MiB. If you trust it, unpack it first"
                    )
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"the gzip data is damaged or cut short ({error})") from None
    return unpacked.getvalue()


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_BYTES / 2**30:g} GiB")
    require_memory(5 * size, "reading it")


def check_nodes(count: int) -> None:
    if count > MAX_NODES:
        raise InputError(f"{count:,} nodes is more than the limit of {MAX_NODES:,}")
    require_memory(40 * count, f"a network of {count:,} nodes")


def check_text(data: bytes) -> None:
    """Refuse what isn't UTF-8 text."""
    advice = "Save it as UTF-8 text (in Excel, 'CSV UTF-8')"
    if b"\0" in data:
        raise InputError(f"this is binary data or UTF-16 text. {advice}")
    try:
        if not data.isascii():
            data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is in another encoding than UTF-8. {advice}") from None


def text_lines(data: bytes) -> io.TextIOWrapper:
    """Lines that end in LF, whatever they ended in."""
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")
