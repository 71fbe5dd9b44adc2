"""From a self-contained HTML page to a PDF to the FDA's specifications, the same bytes each time."""

import gc
import io
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pikepdf

from reporting.document.floats import filled_page
from reporting.document.fonts import only_these_fonts
from reporting.document.replacing import replaced
from reporting.errors import Refusal

_SUBSET_TAG = re.compile(r"^/[A-Z]{6}\+")
_RELATIVE_PDF = re.compile(r"[\w/-]+\.pdf")
_CHARACTERS_SHOWN = 10


def to_pdf(html: str, fonts: Sequence[Path] = ()) -> bytes:
    """`fonts` are files for the characters that the bundled fonts lack."""
    with only_these_fonts(fonts), _collector_paused(), _complaints() as complaints:
        typeset = _typeset(html)
    _raise_for(complaints)
    with pikepdf.open(_compressed(typeset)) as pdf:
        _name_fonts_as_whole(pdf)
        _forbid_smoothing(pdf)
        _link_as_documents(pdf)
        pdf.Root.PageMode = pikepdf.Name.UseOutlines
        saved = io.BytesIO()
        pdf.save(
            saved,
            linearize=True,
            deterministic_id=True,
            object_stream_mode=pikepdf.ObjectStreamMode.generate,
        )
    return saved.getvalue()


def _compressed(typeset: bytes) -> io.BytesIO:
    """A linearised file is written in three passes, each of which would compress the fonts again."""
    saved = io.BytesIO()
    with pikepdf.open(io.BytesIO(typeset)) as pdf:
        pdf.save(saved, deterministic_id=True)
    return saved


def load_typesetter() -> None:
    """For a process that will fork: import now what each of its children would."""
    with only_these_fonts(()):
        import weasyprint  # noqa: F401


def _typeset(html: str) -> bytes:
    # Imported here, where Fontconfig sees our fonts alone: WeasyPrint scans them all as it loads.
    from weasyprint import HTML
    from weasyprint.layout import inline, page
    from weasyprint.pdf.fonts import Font
    from weasyprint.svg import Node
    from weasyprint.urls import URLFetcher

    svg_text = Node.text.fget
    with (
        # `full_fonts` embeds whole fonts too, but guesses each glyph's text, which breaks searches.
        replaced(Font, subset=lambda *_: None),
        replaced(Node, text=property(lambda node: svg_text(node) and _Label(svg_text(node)))),
        replaced(inline, split_first_line=partial(_split_line, inline.split_first_line)),
        replaced(page, remake_page=partial(filled_page, page.remake_page)),
    ):
        source = HTML(string=html, url_fetcher=URLFetcher(allowed_protocols={"data"}))
        return bytes(source.write_pdf(pdf_variant="pdf/a-2b", uncompressed_pdf=True))


def _split_line(
    split: Callable[..., Any], text: str, style: Any, context: Any, room: Any, *args: Any, **options: Any
) -> Any:
    """If text fits but for its last space, WeasyPrint would leave its first word alone on the line."""
    _, length, rest, *_ = line = split(text, style, context, room, *args, **options)
    if rest is None or not room or not text.strip():
        return line
    if text.endswith(" "):
        _, _, rest, *_ = whole = split(text.rstrip(" "), style, context, room, *args, **options)
        if rest is None:
            return whole
    elif text.endswith("\N{NO-BREAK SPACE}"):
        # This space cannot be dropped, so the last words must move down with what follows them.
        _, longer, *_ = tighter = split(text, style, context, room - style["font_size"], *args, **options)
        if longer > length:
            return tighter
    return line


class _Label(str):
    """A figure's text. WeasyPrint would set it a letter at a time: slowly, unkerned, accents adrift."""

    def __iter__(self) -> Iterator[str]:
        yield str(self)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Layout makes millions of objects that all stay alive, so looking for garbage only costs time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


@contextmanager
def _complaints() -> Iterator[list[logging.LogRecord]]:
    """WeasyPrint only logs a lost figure, link or character. Catch that, however logging is set up."""
    records: list[logging.LogRecord] = []
    logger = logging.getLogger("weasyprint")
    with replaced(logger, handle=records.append, isEnabledFor=lambda level: level >= logging.WARNING):
        yield records


def _raise_for(complaints: list[logging.LogRecord]) -> None:
    errors = [record.getMessage() for record in complaints if record.levelno >= logging.ERROR]
    if errors:
        faults = "; ".join(re.sub(r"(data:[^,]*,)[\w+/=%]+", r"\1…", error) for error in errors)
        raise RuntimeError(f"The PDF would be incomplete: {faults}")
    glyphs = (re.search(r'^\.notdef.*: (".*" \(U\+\w+\))$', each.getMessage(), re.S) for each in complaints)
    if lacking := list(dict.fromkeys(found[1] for found in glyphs if found)):
        more = len(lacking) - _CHARACTERS_SHOWN
        listed = ", ".join(lacking[:_CHARACTERS_SHOWN]) + (f" and {more} more" if more > 0 else "")
        raise Refusal(
            f"The report's fonts cannot print {listed}. Reword the text in the plan or the data, or add "
            "a font that can to the plan: `report: {fonts: [FILE.ttf]}`."
        )


def _name_fonts_as_whole(pdf: pikepdf.Pdf) -> None:
    """WeasyPrint tags every font's name as a subset's, and checkers believe the tag."""
    for font in pdf.pages[0].Resources.Font.values():
        for part in (font, *font.get("/DescendantFonts", ())):
            part.BaseFont = pikepdf.Name(_SUBSET_TAG.sub("/", str(part.BaseFont)))
            if "/FontDescriptor" in part:
                part.FontDescriptor.FontName = part.BaseFont


def _forbid_smoothing(pdf: pikepdf.Pdf) -> None:
    """PDF/A bars interpolated images, and every heat map and colour bar is an image."""
    for item in pdf.objects:
        if isinstance(item, pikepdf.Stream) and "/Interpolate" in item:
            del item.Interpolate


def _link_as_documents(pdf: pikepdf.Pdf) -> None:
    """A link to a PDF in the same submission should open in the reader, not be handed to a web browser."""
    for page in pdf.pages:
        for link in page.get("/Annots", ()):
            if "/A" in link and _RELATIVE_PDF.fullmatch(str(link.A.URI)):
                first_page = [0, pikepdf.Name.XYZ, None, None, 0]
                link.A = pikepdf.Dictionary(S=pikepdf.Name.GoToR, F=link.A.URI, D=first_page)
