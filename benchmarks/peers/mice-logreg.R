# Rscript mice-logreg.R TRIAL IMPUTATIONS DELTAS
# A yes/no outcome at one visit. A shift in log odds changes the draws, so each cell is imputed anew.
suppressMessages(library(mice))
source("common.R")
d <- transform(trial[c("arm", covariates, "y")], y = factor(y))
deltas <- numbers(arguments[3])

odds_ratio <- function(cell, ...) {
  shift <- list(y = list(ums = sprintf("%f%+f*arm", cell[["control"]], cell[["active"]] - cell[["control"]])))
  imputed <- mice(d, as.integer(arguments[2]), "mnar.logreg", blots = shift, maxit = 1, printFlag = FALSE)
  fits <- lapply(complete(imputed, "all"), glm, formula = reformulate(c("arm", covariates), "y"), family = binomial)
  pooled <- summary(pool(fits), conf.int = TRUE)[2, ]
  c(exp(pooled$estimate), pooled$std.error)
}

report(NULL, asplit(expand.grid(active = deltas, control = deltas), 1), odds_ratio, timed = 2)
