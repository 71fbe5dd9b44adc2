"""The output folder. Results appear in it whole, and leave it only by being moved to `_superseded/`."""

import itertools
import shutil
from datetime import UTC, datetime
from pathlib import Path

from reporting.audit.hashes import folder_hashes
from reporting.audit.layout import SUPERSEDED
from reporting.audit.manifest import read_manifest
from reporting.audit.provenance import Record
from reporting.errors import Refusal
from reporting.steps.work import drafted


def publish(made: Path, output: Path, name: str) -> None:
    with drafted(output / name) as draft:
        shutil.copytree(made, draft, copy_function=shutil.copyfile, dirs_exist_ok=True)
        set_aside(output, name)


def is_current(folder: Path, provenance: Record) -> bool:
    """Whether the folder was made from these very inputs, and none of its files has changed since."""
    try:
        manifest = read_manifest(folder)
    except Refusal:
        return False
    return (
        manifest.fingerprint == provenance["fingerprint"]
        and [source.model_dump() for source in manifest.inputs] == provenance["inputs"]
        and manifest.outputs.items() <= folder_hashes(folder).items()
    )


def holds_results(folder: Path) -> bool:
    """Whether we wrote the folder under this name. A copy that someone made under another is theirs."""
    try:
        return read_manifest(folder).analysis == folder.name
    except Refusal:
        return False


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
