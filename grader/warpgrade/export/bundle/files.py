"""Writing a bundle's files, and a result's."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from warpgrade.export.contract import HOME
from warpgrade.paths import bundled


def rendered(template: str, **values: object) -> str:
    import jinja2

    text = (bundled("templates") / "platforms" / template).read_text("utf-8")
    page: jinja2.Template = jinja2.Template(
        text, keep_trailing_newline=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    return page.render(values, home=HOME)


def fill(template: str, target: Path, **values: object) -> None:
    text = rendered(template, **values)
    target.write_text(text, "utf-8")
    target.chmod(0o755 if text.startswith("#!") else 0o644)


def image_context(installer: Path, folder: Path, base: str) -> None:
    """A folder for `docker build`. It holds no exercise, so its image may be public."""
    shutil.copytree(installer, folder / "installer")
    fill("Dockerfile", folder / "Dockerfile", base=base)


def write_zip(file: IO[bytes], top: Path, paths: Iterable[Path]) -> None:
    """With no dates, so that the same files make the same zip."""
    with zipfile.ZipFile(file, "w") as archive:
        for path in sorted(paths):
            entry = zipfile.ZipInfo(path.relative_to(top).as_posix())
            entry.external_attr = path.stat().st_mode << 16
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)


def replace_file(path: Path, text: str) -> None:
    """Whole or not at all, and never through a link that is in its place."""
    path.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_text(text + "\n", "utf-8")
        draft.replace(path)
