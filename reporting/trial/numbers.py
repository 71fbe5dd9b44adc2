"""Numbers as people write them in text: either decimal mark, grouped thousands, a typographic minus."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reporting.stats.arrays import Bools, Floats

# What R, SAS, Stata, Excel and databases write for a missing number, in lower case.
_MISSING = r"|na|n/a|#n/a|<na>|nan|null|\.[a-z_]?"

_GROUPING = {".": r"[, ']", ",": r"[. ']"}


def looks_missing(text: str) -> bool:
    return re.fullmatch(_MISSING, text.strip().lower()) is not None


def _pattern(mark: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}({_GROUPING[mark]}\d{{3}})+)"
    return rf"[+-]?({whole}(\{mark}\d*)?|\{mark}\d+)(e[+-]?\d+)?".replace(r"\d", "[0-9]")


@dataclass(frozen=True)
class Written:
    """Cells, with the decimal marks under which each is a number."""

    text: "pd.Series[str]"
    valid: dict[str, Bools]

    @classmethod
    def of(cls, cells: "pd.Series[str]") -> "Written":
        text = (
            cells.str.strip().str.lower().str.replace("−", "-").str.replace("[\xa0\u202f]", " ", regex=True)
        )
        return cls(text, {mark: text.str.fullmatch(_pattern(mark)).to_numpy(bool) for mark in ".,"})

    @property
    def missing(self) -> Bools:
        return self.text.str.fullmatch(_MISSING).to_numpy(bool)

    def shown_mark(self) -> str | None:
        """The mark that most cells prove, as `0,5` does and `1,500` does not."""
        points, commas = (
            (self.valid["."] & ~self.valid[","]).sum(),
            (self.valid[","] & ~self.valid["."]).sum(),
        )
        return None if points == commas == 0 else "," if commas > points else "."

    def ambiguous(self, mark: str | None) -> Bools:
        """Cells like `1,500`, whose separator is not known to be the decimal mark."""
        others = "[.,]" if mark is None else "[.]" if mark == "," else ","
        return self.valid["."] & self.valid[","] & self.text.str.contains(others).to_numpy(bool)

    def values(self, mark: str) -> Floats:
        """NaN for a cell that is not a number."""
        plain = self.text.where(self.valid[mark], "nan").str.replace(_GROUPING[mark], "", regex=True)
        # Arrow rounds correctly, so a number written in full reads back to the bit.
        numbers = plain.str.replace(",", ".").str.removeprefix("+").astype("float64[pyarrow]")
        return np.asarray(numbers.to_numpy(np.float64, na_value=np.nan), dtype=np.float64)
