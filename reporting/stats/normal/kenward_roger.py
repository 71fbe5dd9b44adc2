"""Kenward and Roger's (1997) standard errors and degrees of freedom, in the linear form."""

import numpy as np

from reporting.stats.arrays import Floats
from reporting.stats.inference import Estimate, plain
from reporting.stats.normal.likelihood import entry_basis
from reporting.stats.normal.reml import Fit


def kenward_roger(fit: Fit, contrasts: Floats) -> Estimate:
    """Each row of `contrasts`, (contrasts, coefficients), tested on its own."""
    (part,), (lever,), curved = fit.profile.parts, fit.profile.levers, fit.curvature
    entry_covariance = np.linalg.inv(curved.information)
    units = entry_basis(lever.shape[-1])
    # For each pattern, the sum over entries of W_ab U_a C' L C U_b, W being the entries' covariance.
    paired = np.tensordot(units, np.tensordot(entry_covariance, units, 1), (0, 0))
    middle = np.tensordot(fit.profile.projections[0], paired, ((1, 2), (1, 2)))

    whitened = contrasts @ curved.root
    influence = whitened @ curved.root.T
    direct = ((influence @ part.weighted_design(lever.mT @ middle @ lever)) * influence).sum(axis=1)
    moved = whitened @ curved.design_slopes
    through_fit = (moved * np.tensordot(entry_covariance, moved, 1)).sum(axis=(0, 2))
    variance = (whitened**2).sum(axis=1)

    # For one contrast their degrees of freedom reduce to Satterthwaite's, on the unadjusted variance.
    slopes = (moved * whitened).sum(axis=2)
    df = 2 * variance**2 / (slopes * (entry_covariance @ slopes)).sum(axis=0)
    return plain(contrasts @ fit.parameters.coefficients, np.sqrt(variance + 2 * (direct - through_fit)), df)
