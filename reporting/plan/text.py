"""A user's file as bytes or text, or a plain reason why it cannot be had."""

import codecs
import re
from pathlib import Path

from charset_normalizer import from_bytes

from reporting.errors import Refusal
from reporting.plan.matching import quoted, suggest

# Western European text has no such run; Cyrillic, Greek or Chinese read as Western European does.
_GARBLED = re.compile("[\xa1-\xff]{4}")


def check_file(path: Path, most_bytes: int) -> None:
    try:
        if not path.exists():
            beside = sorted(file.name for file in path.parent.glob("*") if file.is_file())
            advice = suggest(path.name, beside) if beside else "Paths are relative to the plan's folder."
            raise Refusal(f"There is no file {path}. {advice}")
        if not path.is_file():
            raise Refusal(f"{path} is not a file. Name the file itself.")
        path.open("rb").close()
    except OSError as error:
        raise Refusal(f"{path} cannot be opened: {error.strerror}.") from error
    if (size := path.stat().st_size) > most_bytes:
        raise Refusal(
            f"{path.name} has {size:,} bytes, and the limit is {most_bytes:,}. Give a smaller file."
        )
    if size == 0:
        raise Refusal(f"{path.name} is empty.")


def read_text(path: Path, encoding: str | None = None) -> str:
    """In the encoding given, or else the first that fits of UTF-8, UTF-16 and Western European Windows."""
    choices = [known_encoding(encoding)] if encoding else ["utf_8", "utf_16", "cp1252"]
    readings = from_bytes(
        path.read_bytes(),
        cp_isolation=choices,
        threshold=100,
        preemptive_behaviour=False,
        enable_fallback=False,
    )
    reading = min(readings, key=lambda reading: reading.encoding == "cp1252", default=None)
    if reading is None or (not encoding and reading.encoding == "cp1252" and _GARBLED.search(str(reading))):
        raise Refusal(
            f"{path.name} is not text in {encoding or 'UTF-8'}. Save it as UTF-8 or, for a data file, give "
            "its encoding beside file, such as encoding: cp1251."
        )
    return str(reading)


def known_encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise Refusal(f"{quoted(name)} is not an encoding. Give one such as utf-8 or cp1251.") from None
