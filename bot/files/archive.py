"""A zipped snapshot, read as the folder that it holds."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.errors import InputError
from bot.files.cells import MAX_BYTES
from bot.files.incident import INCIDENT


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


@contextmanager
def as_folder(path: Path, only: str = "") -> Iterator[Path]:
    """A folder itself, or what a zip unpacks to. `only` names the one file that is needed."""
    if not is_archive(path):
        yield path
        return
    with TemporaryDirectory() as folder:
        try:
            with zipfile.ZipFile(path) as archive:
                members = [member for member in archive.infolist() if member.filename.endswith(only)]
                if sum(member.file_size for member in members) > MAX_BYTES:
                    raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB; unpack it first")
                archive.extractall(folder, members)
        except (zipfile.BadZipFile, zlib.error, OSError, RuntimeError) as error:
            raise InputError(f"{path}: cannot be unpacked: {error}") from error
        try:
            yield next(Path(folder).rglob(INCIDENT), Path(folder, INCIDENT)).parent
        except InputError as error:
            raise InputError(str(error).replace(folder, str(path))) from error
