"""A user's file as bytes or text, or a plain reason why it cannot be had."""

import codecs
from pathlib import Path

import webencodings

from reporting.errors import Refusal
from reporting.plan.matching import quoted, suggest

# Stands for a byte that the encoding lacks. It is refused only where the analysis would use it.
UNDECODED = "\ufffd"
# These have the same byte in the Western, Central European and Turkish code pages, so need no guess.
_UNAMBIGUOUS = {each.encode("cp1252"): each for each in "ÁÂÄÇÉËÍÎÓÔÖÚÜßáâäçéëíîóôöúüµ°±×®–—‘’“”\xa0"}


def _windows_letter(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return _UNAMBIGUOUS.get(error.object[error.start : error.start + 1], UNDECODED), error.start + 1


codecs.register_error("windows_letter", _windows_letter)


def check_file(path: Path, most_bytes: int) -> None:
    try:
        if not path.exists():
            beside = sorted(file.name for file in path.parent.glob("*") if file.is_file())
            advice = suggest(path.name, beside) if beside else "In a plan, a path starts at its folder."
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


def decoded(content: bytes, encoding: str | None = None) -> str:
    """As its byte-order mark declares, else in the encoding given, else as UTF-8. Nothing is guessed."""
    name, errors = (encoding, "replace") if encoding else ("utf-8", "windows_letter")
    return str(webencodings.decode(content, webencodings.Encoding(name, codecs.lookup(name)), errors)[0])


def read_text(path: Path, encoding: str | None = None) -> str:
    return decoded(path.read_bytes(), encoding)


def known_encoding(name: str) -> str:
    try:
        b"text".decode(name, "replace")
    except (LookupError, ValueError):
        raise Refusal(f"{quoted(name)} is not an encoding. Give one such as utf-8 or cp1252.") from None
    return codecs.lookup(name).name
