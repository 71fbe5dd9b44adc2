"""The pattern-mixture grid of Enders (2022): the missing differ by sigma * (d + d_slope * z)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reporting.analyses.grids import Axis
from reporting.analyses.results import criterion, joined, map_frame, result_frame, tipping_frame
from reporting.endpoints.by_visit.data.model import Trial
from reporting.endpoints.continuous.analysed import Analysed
from reporting.endpoints.continuous.imputed import Analyser
from reporting.endpoints.continuous.keys import TENTHS, Continuous
from reporting.endpoints.continuous.yardsticks import Spread
from reporting.plan.matching import quoted
from reporting.results.files import Frames
from reporting.stats.arrays import Bools, Floats
from reporting.stats.inference import Estimate
from reporting.stats.tipping import TippingPoint, tipping_point

Columns = dict[str, Floats | float]


@dataclass(frozen=True)
class _Focal:
    z: Floats  # (subjects,)
    unit: float  # the change in the focal variable that moves z by 1
    is_covariate: bool
    sd: float  # what the design divided that covariate by


def pattern_mixture(analyser: Analyser, sds: Spread) -> Frames:
    trial, analysis, missing = analyser.trial, analyser.analysis, analyser.place.missing
    options, test, axis = analysis.pattern_mixture, criterion(analysis, trial), Axis(analysis.multiplies)
    sigma = sds.outcome if options.scale == "outcome" else sds.residual
    focals = {arm: _focal(trial, analysis, arm) for arm in range(1, len(trial.arms))}
    # Shift 0 is d, and shift k is d_slope for arm k.
    patterns = sigma * np.column_stack([np.ones(len(missing)), *(focal.z for focal in focals.values())])
    fits, search = analyser.shifted("mar", patterns), replace(analyser.search(sigma), scale=1.0)
    cells = np.array([(d, slope) for slope in options.d_slope for d in options.d])

    parts: list[Frames] = []
    for arm, focal in focals.items():
        effect, name = fits.sketches(arm, (0, arm), test), trial.arms[arm]
        for direction, sweep in enumerate(("d", "d_slope")):
            point = TippingPoint("no_missing")
            if patterns[missing, direction * arm].any():
                along, change = np.eye(2)[direction], analysis.delta.estimate_change
                point = tipping_point(effect.for_roots, along, test, search, change, effect.for_interval)
            parts.append({"tipping_points": tipping_frame(point, sweep=sweep, strategy="mar", arm=name)})
        if missing.any():
            tabulated = effect.for_roots if options.d == options.d_slope == TENTHS else effect.exact
            grid = result_frame(tabulated.at(cells), test, arm=name, d=cells[:, 0], d_slope=cells[:, 1])
            columns = {"sigma": sigma} | _textbook(fits, arm, focal, sigma, cells)
            columns["weighted_average"] = axis.shown(columns["weighted_average"])
            for role, position in (("active", arm), ("control", 0)):
                means = _arm_means(fits, trial.arm == position, sigma * cells, focal.z)
                columns[f"missing_share_{role}"] = missing[trial.arm == position].mean()
                columns |= {f"{what}_{role}": axis.shown(value) for what, value in means.items()}
            grids = {"d": options.d, "d_slope": options.d_slope}
            parts.append({"pattern_mixture": grid.assign(**columns)})
            parts.append({"pattern_mixture_map": map_frame(effect.for_drawing, test, grids, arm=name)})
    return joined(parts)


def _focal(trial: Trial, analysis: Continuous, arm: int) -> _Focal:
    named = [each for each in trial.covariates if each.name == analysis.pattern_mixture.focal]
    values = named[0].columns[:, 0] if named else (trial.arm == arm).astype(float)
    if not analysis.pattern_mixture.standardise_focal:
        return _Focal(values, 1.0, bool(named), float(values.std()))
    unit = float(values.std(ddof=1))
    return _Focal((values - values.mean()) / unit, unit, bool(named), float(values.std()))


def _textbook(fits: Analysed, arm: int, focal: _Focal, sigma: float, cells: Floats) -> Columns:
    """Pattern-specific coefficients weighted by the overall shares. Only the focal's coefficient differs."""
    subjects, unshifted = len(focal.z), np.zeros((1, 0))
    difference, share = cells[:, 1] * sigma / focal.unit, fits.ancova.mean_weights.sum() / subjects

    def weighted(name: str, mar: Estimate, per_unit: float, gap: Floats) -> Columns:
        variance = (mar.se / per_unit) ** 2 + gap**2 * share * (1 - share) / subjects
        return {name: mar.value / per_unit + share * gap, f"{name}_se": np.sqrt(variance)}

    columns: Columns = {"missing_share": share, "slope_difference": difference}
    arm_gap = np.zeros(len(cells)) if focal.is_covariate else difference
    columns |= weighted("weighted_average", fits.effect(arm).at(unshifted), 1.0, arm_gap)
    if focal.is_covariate and fits.mmrm is None:
        slope = fits.ancova.effect(-1, shifts=(0, arm))
        exact = slope.at(cells)
        columns |= {"focal_slope": exact.value / focal.sd, "focal_slope_se": exact.se / focal.sd}
        columns |= weighted("focal_weighted_average", slope.unshifted(), focal.sd, difference)
    return columns


def _arm_means(fits: Analysed, in_arm: Bools, shifts: Floats, z: Floats) -> Columns:
    """One arm's mean shift and its unadjusted means: observed, missing and both together."""
    missing, outcome = fits.place.missing, fits.place.outcome
    known, own = outcome[in_arm & ~missing], in_arm[missing]
    # Over several visits a subject takes the shift in proportion to those that are missing.
    weights, z = (fits.ancova.mean_weights[own], z[missing][own]) if own.any() else (np.ones(1), z[in_arm])
    shift = shifts[:, 0] * weights.mean() + shifts[:, 1] * (weights * z).mean()
    filled = fits.ancova.mean_filled[own]
    return {
        "shift": shift,
        "observed_mean": known.mean() if known.size else np.nan,
        "missing_mean": shift + (filled.mean() if filled.size else np.nan),
        "marginal_mean": (known.sum() + filled.sum() + shift * filled.size) / in_arm.sum(),
    }


def focal_problems(trial: Trial, analysis: Continuous) -> Iterator[str]:
    keys = analysis.pattern_mixture
    for focal in (variable for variable in trial.covariates if variable.name == keys.focal):
        if len(focal.levels) > 2:
            yield (
                f"pattern_mixture.focal: {quoted(focal.name)} has {len(focal.levels)} levels, so no single "
                "slope. Choose a numeric or two-level covariate."
            )
        elif not keys.standardise_focal and (~np.isin(focal.values, (0, 1))).sum() > focal.filled:
            yield (
                f"pattern_mixture.standardise_focal: false needs a 0/1 focal, which {quoted(focal.name)} is "
                "not. Remove the key."
            )
