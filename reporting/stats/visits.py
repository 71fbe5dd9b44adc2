"""Dropouts and gaps. `seen` is (subjects, visits), true where the outcome was observed."""

import numpy as np

from reporting.stats.arrays import Bools, Ints


def follow_up(seen: Bools) -> Ints:
    """(subjects,): how many visits there are up to and including the last observed one."""
    return np.asarray((seen * np.arange(1, seen.shape[-1] + 1)).max(axis=-1))


def gaps_in(seen: Bools) -> Bools:
    """The missing cells that an observed one follows."""
    return ~seen & (np.arange(seen.shape[1]) < follow_up(seen)[:, None])


def leaving(seen: Bools) -> Bools:
    """The visit after each subject's last observed one."""
    return np.asarray(np.arange(seen.shape[1]) == follow_up(seen)[:, None])
