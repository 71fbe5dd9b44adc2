"""The multivariate normal model of a subject's outcomes: its fit, its posterior and its imputations."""
