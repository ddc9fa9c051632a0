"""Put a new report in place of the previous one, but only once all of its files are written."""

import errno
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from conv_experiments.files import draft_folder, write_error
from conv_experiments.report.figures.colours import one_palette
from conv_experiments.report.figures.drawing import one_font_note
from conv_experiments.store import StoreError

PAGE = "report.html"


@contextmanager
def new_report(folder: Path, optional: Iterable[str] = ()) -> Iterator[Path]:
    """Give an empty folder to write a report into, whose files then replace those in `folder`.

    The previous report's figures go in any case, and so do its files with the `optional` names.
    """
    try:
        with draft_folder(folder, "report") as draft, one_font_note(), one_palette():
            yield draft
            _swap_files(draft, folder, optional)
    except StoreError:
        raise
    except OSError as error:
        name = Path(error.filename or "the report").name
        raise write_error(f"write {name} into {folder}", error) from None


def _swap_files(draft: Path, folder: Path, optional: Iterable[str]) -> None:
    """All the old files go before any new one comes, and they come back if one can't be moved.

    On Windows, that happens to a file that another program holds open.
    """
    names = sorted((file.name for file in draft.iterdir()), key=lambda name: name == PAGE)
    figures = [
        f"{x.decode()}.{kind}" for x in _figures_on(folder / PAGE) for kind in ("png", "pdf")
    ]
    (aside := draft / "previous").mkdir()
    replaced = dict.fromkeys([*figures, *optional, *names])
    old = [folder / name for name in replaced if (folder / name).exists()]
    if folders := [path for path in old if path.is_dir()]:
        raise IsADirectoryError(errno.EISDIR, "a folder has that name", str(folders[0]))
    moves = [(path, aside / path.name) for path in old]
    moves += [(draft / name, folder / name) for name in names]
    try:
        for source, target in moves:
            source.replace(target)
    except BaseException:
        for source, target in reversed(moves):
            if not source.exists():
                with suppress(OSError):
                    target.replace(source)
        raise


def _figures_on(page: Path) -> set[bytes]:
    text = page.read_bytes() if page.exists() else b""
    return set(re.findall(rb'<figure data-file="([\w-]+)">', text))
