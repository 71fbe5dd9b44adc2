"""The output folder. Results appear in it whole, and leave it only by being moved to `_superseded/`."""

import itertools
import shutil
from datetime import UTC, datetime
from pathlib import Path

from reporting.audit.layout import SUPERSEDED
from reporting.steps.work import drafted


def publish(made: Path, folder: Path) -> None:
    with drafted(folder) as draft:
        shutil.copytree(made, draft, copy_function=shutil.copyfile, dirs_exist_ok=True)
        set_aside(folder.parent, folder.name)


def is_vacant(path: Path) -> bool:
    return not path.exists() or (path.is_dir() and not any(path.iterdir()))


def set_aside(output: Path, name: str) -> Path | None:
    """Moves a file or folder into a new folder named for the time, and says where it went."""
    if is_vacant(output / name):
        return None
    time = datetime.now(UTC).strftime("%Y%m%dt%H%M%Sz")
    folders = (output / SUPERSEDED / f"{time}{f'-{n}' if n > 1 else ''}" for n in itertools.count(1))
    place = next(folder / name for folder in folders if not (folder / name).exists())
    place.parent.mkdir(parents=True, exist_ok=True)
    return (output / name).rename(place)
