"""A subject's mean under each assumption of Carpenter, Roger and Kenward (2013).

Each takes the means in the subject's own arm and in the reference arm, visits on the first axis, and the
first affected visit. All are linear, so they apply to coefficients just as they do to means.
"""

from collections.abc import Callable

import numpy as np

from reporting.stats.arrays import Floats


def missing_at_random(own: Floats, reference: Floats, event: int) -> Floats:
    return own


def jump_to_reference(own: Floats, reference: Floats, event: int) -> Floats:
    return np.concatenate([own[:event], reference[event:]])


def copy_reference(own: Floats, reference: Floats, event: int) -> Floats:
    return reference if event < len(own) else own


def copy_increments(own: Floats, reference: Floats, event: int) -> Floats:
    if event == 0:
        return reference
    return np.concatenate([own[:event], own[event - 1] + reference[event:] - reference[event - 1]])


def last_mean_carried_forward(own: Floats, reference: Floats, event: int) -> Floats:
    if event == 0:
        return reference
    return own[np.minimum(np.arange(len(own)), event - 1)]


STRATEGIES: dict[str, Callable[[Floats, Floats, int], Floats]] = {
    "mar": missing_at_random,
    "j2r": jump_to_reference,
    "cr": copy_reference,
    "cir": copy_increments,
    "lmcf": last_mean_carried_forward,
}
