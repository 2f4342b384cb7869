"""Creates a folder or a zip that appears whole or not at all, and never replaces anything."""

import contextlib
import io
import secrets
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from warpgrade.errors import UsageError
from warpgrade.files import write_atomically


@contextlib.contextmanager
def draft_for(target: Path, *, zipped: bool = False) -> Iterator[Path]:
    """Yield an empty folder to fill. It becomes `target` unless the block raises.

    If `zipped`, `target` is a zip of the folder's files, which only its owner can read.
    """
    draft = target.absolute().parent / f".draft-{secrets.token_hex(8)}"
    try:
        if target.is_symlink() or (target.exists() and (zipped or not _is_empty_folder(target))):
            raise UsageError(f"{target} is already there, and is left as it is.")
        if target.resolve() == Path.cwd():
            raise UsageError(f"{target} is the working folder. Name a new one.")
        draft.mkdir(0o700 if zipped else 0o777, parents=True)
        yield draft
        if zipped:
            data = zip_bytes(draft, filter(Path.is_file, draft.rglob("*")))
            write_atomically(target, data, durable=False, mode=0o600)
        else:
            draft.rename(target)
    except OSError as error:
        raise UsageError(f"{target}: cannot be written: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def zip_bytes(top: Path, paths: Iterable[Path]) -> bytes:
    """A zip of `paths`, named from `top`. It has no dates, so equal files make equal zips."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path in sorted(paths):
            entry = zipfile.ZipInfo(path.relative_to(top).as_posix())
            entry.external_attr = path.stat().st_mode << 16
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return data.getvalue()


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())
