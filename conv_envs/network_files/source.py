"""A file's bytes, within the limits on size."""

import codecs
import difflib
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from conv_envs.engine.settings import GENERATORS
from conv_envs.validation import InputError, require_memory

MAX_BYTES = 4 * 2**30  # after unpacking
MAX_NODES = 50_000_000
MAX_DEPTH = 100  # of nested GML lists or XML elements
MAX_RATIO = 100  # of unpacked to packed size, for files that unpack to more than ALLOWANCE
ALLOWANCE = 16 * 2**20


def read_bytes(path: Path) -> bytes:
    """The file's content, gunzipped."""
    try:
        if not path.is_file():
            raise _not_a_file(path)
        check_size(path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"can't be read ({error.strerror})") from None
    return _gunzip(data) if data.startswith(b"\x1f\x8b") else data


def _not_a_file(path: Path) -> InputError:
    if path.exists():
        return InputError("this is a folder or a device, not a network file")
    names = [*GENERATORS, *map(str, path.parent.glob("*"))]
    nearest = difflib.get_close_matches(str(path), names, n=1, cutoff=0.8)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"no such file.{hint} A network is a file or one of {', '.join(GENERATORS)}")


def _gunzip(packed: bytes) -> bytes:
    unpacked = io.BytesIO()
    with damage_reported("gzip data"), gzip.open(io.BytesIO(packed)) as stream:
        while unpacked.write(stream.read(2**22)):
            check_size(unpacked.tell(), len(packed))
    return unpacked.getvalue()


def check_size(size: int, packed_size: int = MAX_BYTES) -> None:
    if size > MAX_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_BYTES / 2**30:g} GiB")
    if size > max(ALLOWANCE, MAX_RATIO * packed_size):
        raise InputError(
            f"it unpacks to over {MAX_RATIO} times its size, which is the limit past "
            f"{ALLOWANCE >> 20} MiB. If you trust it, unpack it or save it uncompressed"
        )
    require_memory(5 * size, "reading it")


def check_nodes(count: int) -> None:
    if count > MAX_NODES:
        raise InputError(f"{count:,} nodes is more than the limit of {MAX_NODES:,}")
    require_memory(120 * count, f"a network of {count:,} nodes")


def plain_text(data: bytes) -> bytes:
    """Text that is known to be UTF-8, without a byte-order mark and with lines that end in LF."""
    advice = "Save it as UTF-8 text (in Excel, 'CSV UTF-8')"
    if b"\0" in data:
        raise InputError(f"this is binary data or UTF-16 text. {advice}")
    try:
        if not data.isascii():
            data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is in another encoding than UTF-8. {advice}") from None
    data = data.removeprefix(codecs.BOM_UTF8)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


@contextmanager
def damage_reported(format: str) -> Iterator[None]:
    """Libraries raise errors of every type for a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = " ".join(str(error).partition(";")[0].split())
        raise InputError(f"the {format} is damaged or cut short ({reason:.120})") from None


def not_read(kind: str) -> InputError:
    return InputError(
        f"this is {kind}, which can't be read. Unpack or convert it to a CSV edge list or "
        "matrix, GraphML, GEXF, GML, Pajek, Matrix Market or node-link JSON"
    )
