"""A user's file as bytes or text, or a plain reason why it cannot be had."""

import codecs
from pathlib import Path

from charset_normalizer import from_bytes

from reporting.errors import Refusal
from reporting.plan.matching import quoted, suggest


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
    try:
        choices = [codecs.lookup(encoding).name] if encoding else ["utf_8", "utf_16", "cp1252"]
    except LookupError:
        raise Refusal(f"{quoted(encoding)} is not an encoding. Give one such as utf-8 or cp1251.") from None
    text = from_bytes(path.read_bytes(), cp_isolation=choices, threshold=100, enable_fallback=False).best()
    if text is None:
        raise Refusal(f"{path.name} is not text in {encoding or 'a known encoding'}. Save it as UTF-8.")
    return str(text)
