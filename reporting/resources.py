"""Where the Snakefile, rules, templates and examples are: inside a wheel, or beside a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
TEMPLATES = ROOT / "templates"
