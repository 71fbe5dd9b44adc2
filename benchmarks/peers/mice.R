# Rscript mice.R TRIAL IMPUTATIONS DELTAS (lm | lm.fit)
# One visit. Imputes once, since a shift of the only incomplete variable can be added afterwards.
suppressMessages(library(mice))
source("common.R")
d <- trial[c("arm", covariates, "y")]
shifted <- is.na(d$y) * d$arm
model <- reformulate(c("arm", covariates), "y")
completed <- function() complete(mice(d, as.integer(arguments[2]), "norm", maxit = 1, printFlag = FALSE), "all")

# As mice's documentation does it: a fit for each imputation, then pool().
by_lm <- function(delta, sets) {
  fits <- lapply(sets, function(set) lm(model, transform(set, y = y + delta * shifted)))
  summary(pool(fits), conf.int = TRUE)[2, c("estimate", "std.error")]
}

# As an expert would: all imputations in one least-squares call.
design <- model.matrix(reformulate(c("arm", covariates)), d)
by_lm_fit <- function(delta, outcomes) {
  fit <- lm.fit(design, outcomes + delta * shifted)
  variances <- colSums(fit$residuals^2) / fit$df.residual * solve(crossprod(design))[2, 2]
  pooled <- pool.scalar(fit$coefficients[2, ], variances, n = nrow(design), k = ncol(design))
  c(pooled$qbar, sqrt(pooled$t))
}

deltas <- numbers(arguments[3])
if (arguments[4] == "lm") {
  report(completed(), deltas, by_lm, timed = 4)
} else {
  report(sapply(completed(), `[[`, "y"), deltas, by_lm_fit)
}
