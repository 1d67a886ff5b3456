"""Write files whole or not at all, and never over an input or a model."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from learner.errors import InputError

PathLike = str | os.PathLike[str]

_MODEL = re.compile(rb'\{\s*"format": ?\d+,\s*"method":')
_RUN_FILE = re.compile(
    r"rules\.txt|report\.html|metrics\.json|training\.hashes|(mapping|hierarchy)\..+"
)
_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr)|/(?:dev|proc/self)/fd/(\d+)")
_SCRATCH, _LOCK = ".ontokit-", ".lock"
PRIVATE = "private"
"""The part of a run's folder that may not be sent out."""
_WRITTEN, _MOVING, _REPLACED = ".ontokit-written", ".ontokit-moving", ".replaced"


def check_output(output: PathLike | None, *inputs: object) -> None:
    """Refuse an output that is a saved model, an input, or a file in an input's folder.

    An input is a path or a list of paths. Others, such as DataFrames, are ignored.
    """
    if output is None or _descriptor(output) is not None or not Path(output).is_file():
        return
    target, mend = Path(output).resolve(), "Name another file to write with -o."
    given = [each for one in inputs for each in (one if isinstance(one, list | tuple) else [one])]
    for path in (Path(each) for each in given if isinstance(each, str | os.PathLike)):
        if path.exists() and (target.samefile(path) or _is_part(target, path.resolve())):
            raise InputError(f"{output} is an input, or part of one. {mend}")
    if target.name == "model.json" or _is_model(target):
        raise InputError(f"{output} is a saved model. {mend}")


def _is_model(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as stream:
        return bool(_MODEL.match(stream.read(100)))
    return False


def _is_part(file: Path, source: Path) -> bool:
    model = run_file(file.parent, "model.json")
    if source in (model, file.parent, run_folder_of(model)) and model.exists():
        return bool(_RUN_FILE.fullmatch(file.name))
    return file.is_relative_to(source)


@contextmanager
def scratch_folder(parent: PathLike | None = None) -> Iterator[Path]:
    """Yield a temporary folder. First remove those that killed runs left behind."""
    home = Path(parent or tempfile.gettempdir())
    for left in home.glob(f"{_SCRATCH}*/{_LOCK}"):
        with suppress(OSError), left.open("r+b") as lock:  # it fails while its run lives
            _lock(lock)
            if lock.read():
                lock.close()
                shutil.rmtree(left.parent)
    with (
        tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=home) as name,
        Path(name, _LOCK).open("wb", buffering=0) as held,
    ):
        with suppress(OSError):  # a file system without locks: the folder is never swept
            _lock(held)
            held.write(b"locked")
        Path(name, "files").mkdir()
        yield Path(name, "files")


def _lock(file: IO[bytes]) -> None:
    """Lock a file until it is closed or its process ends, or fail at once."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def written_whole(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path of the same name, whose contents go to `path` if all goes well."""
    target, descriptor = Path(path), _descriptor(path)
    if target.is_dir():
        raise InputError(f"{target} is a folder. Name a file to write.")
    if descriptor is None and (target.is_file() or not target.exists()):
        home = target.resolve().parent
        home.mkdir(parents=True, exist_ok=True)
        with scratch_folder(home) as folder:
            yield folder / target.name
            (folder / target.name).replace(target.resolve())
        return
    with scratch_folder() as folder:
        yield folder / target.name
        sys.stdout.flush()
        # Opening /dev/stdout anew would empty a file that the shell appends to.
        sink = target.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb")
        with sink as stream, (folder / target.name).open("rb") as written:
            shutil.copyfileobj(written, stream)


def _descriptor(path: PathLike) -> int | None:
    if found := _DESCRIPTOR.fullmatch(Path(path).as_posix()):
        return int(found[2] or {"stdout": 1, "stderr": 2}[found[1]])
    return None


def write_text(path: PathLike, text: str) -> None:
    with written_whole(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


@contextmanager
def written_together(folder: PathLike, replaced: Sequence[str] = ()) -> Iterator[Path]:
    """Yield a folder whose files take the place of those `replaced`, all of them or none.

    One rename decides. Old files then go before new ones come, so the two are never seen side by
    side, and if the process is killed on the way, the next to use the folder finishes the move.
    """
    target = Path(folder)
    target.parent.mkdir(parents=True, exist_ok=True)
    _finish_moving(target)
    with scratch_folder(target if target.exists() else target.parent) as scratch:
        yield scratch
        names = [
            *replaced,
            *(str(p.relative_to(scratch)) for p in scratch.rglob("*") if p.is_file()),
        ]
        if taken := [target / name for name in names if (target / name).is_dir()]:
            raise InputError(f"{taken[0]} is a folder, where a file is to be written. Move it.")
        (scratch / _REPLACED).write_text("\n".join(names), encoding="utf-8")
        target.mkdir(exist_ok=True)
        scratch.replace(target / _WRITTEN)
    _finish_moving(target)


def _finish_moving(folder: Path) -> None:
    written, moving = folder / _WRITTEN, folder / _MOVING
    if written.is_dir():
        for name in (written / _REPLACED).read_text(encoding="utf-8").splitlines():
            if Path(name).parent in (Path(), Path(PRIVATE)):
                (folder / name).unlink(missing_ok=True)
                if Path(name).parent.name:
                    with suppress(OSError):  # it still holds files
                        (folder / PRIVATE).rmdir()
        written.replace(moving)
    if moving.is_dir():
        for path in [p for p in moving.rglob("*") if p.is_file() and p.name != _REPLACED]:
            place = folder / path.relative_to(moving)
            place.parent.mkdir(exist_ok=True)
            path.replace(place)
        shutil.rmtree(moving)


def run_file(folder: PathLike, name: str) -> Path:
    """Return the path of a run's file, which with --min-cell may be in its private part."""
    _finish_moving(Path(folder))
    private = Path(folder, PRIVATE, name)
    return private if private.exists() else Path(folder, name)


def run_folder_of(path: PathLike) -> Path:
    """Return the run's folder for that folder itself, its private part, or a file in either."""
    folder = Path(path) if Path(path).is_dir() else Path(path).parent
    return folder.parent if folder.name == PRIVATE else folder
