"""Yes/no outcomes: their analysis, imputation, shifts and exhaustive display."""
