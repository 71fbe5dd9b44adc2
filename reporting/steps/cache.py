"""Snakemake stops without a cache, and a container or a cluster may give a user no home to hold it."""

import os
from pathlib import Path
from tempfile import TemporaryFile


def ensure_cache() -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "snakemake")  # noqa: PTH111
    try:
        cache.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=cache).close()
    except OSError:
        os.environ["XDG_CACHE_HOME"] = str(Path(".snakemake", "cache").absolute())
