"""The dropout half of a selection model: who is at risk at each visit, and the observed terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reporting.stats.arrays import Bools, Floats, Ints
from reporting.stats.rank import independent_terms
from reporting.stats.selection.cells import CellDesign
from reporting.stats.selection.outcomes import Outcomes
from reporting.stats.sparse import compact
from reporting.stats.visits import leaving


@dataclass(frozen=True)
class Dropout:
    """The coefficients are those of the last observed outcome, each visit's intercept and the terms."""

    leaves: Bools  # (subjects, visits)
    stays: Bools  # (subjects, visits)
    design: CellDesign  # varying: the last observed outcome, then the intercept
    estimable: Bools  # (coefficients,)
    rank: int  # also counts the coefficients that separation takes to infinity


def dropout_model(outcomes: Outcomes, terms: Sequence[Floats]) -> Dropout:
    """`terms` are blocks of subject-level columns. A gap is missing at random, so it is not at risk."""
    seen = outcomes.seen
    subjects, visits = seen.shape
    varying = np.stack([np.zeros(seen.T.shape), np.ones(seen.T.shape)], axis=1)
    for visit in range(visits - 1):
        varying[visit + 1, 0] = np.where(seen[:, visit], outcomes.values[:, visit], varying[visit, 0])
    design = CellDesign(varying, compact(np.column_stack([np.empty((subjects, 0)), *terms])))

    leaves = leaving(seen)
    at_risk = (leaves | seen) & leaves.any(axis=0)
    # "No outcome yet" is the first visit's intercept. Later it implies staying, so it adds nothing.
    at_risk[:, 1:] &= np.logical_or.accumulate(seen, axis=1)[:, :-1]

    groupings = [np.arange(visits)[None]]
    for block in terms:
        if (np.isclose(block, block.min(axis=0)) | np.isclose(block, block.max(axis=0))).all():
            groupings.append(((block > block.mean(axis=0)) @ np.arange(1, block.shape[1] + 1))[:, None])
    undecided = _undecided(at_risk, leaves, groupings)
    estimable = _estimable(design, undecided)
    rank = (estimable if (undecided == at_risk).all() else _estimable(design, at_risk)).sum()
    return Dropout(undecided & leaves, undecided & ~leaves, design, estimable, int(rank))


def _undecided(cells: Bools, leaves: Bools, groupings: Sequence[Ints]) -> Bools:
    """Where all of a visit or a category stay, or all leave, its coefficient is infinite and adds nothing."""
    while True:
        before = cells
        for grouping in groupings:
            group = np.broadcast_to(grouping, leaves.shape)
            cells = cells & np.isin(group, group[cells & leaves]) & np.isin(group, group[cells & ~leaves])
        if (cells == before).all():
            return cells


def _estimable(design: CellDesign, cells: Bools) -> Bools:
    visits, slots = cells.shape[1], np.eye(design.size)
    # The last observed outcome has one coefficient for all visits.
    ties = np.vstack([slots[: 2 * visits : 2].sum(axis=0), slots[1 : 2 * visits : 2], slots[2 * visits :]])
    return independent_terms(ties @ design.cross(cells.astype(float), design) @ ties.T)
