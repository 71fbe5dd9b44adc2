# The responder benchmark's work in mice: Rscript responders.R TRIAL.csv IMPUTATIONS CELLS
# Prints the seconds that the first CELLS cells of the 11 by 11 grid take.
suppressMessages(library(mice))
arguments <- commandArgs(TRUE)
trial <- transform(read.csv(arguments[1]), y = factor(y))
cells <- head(expand.grid(active = seq(-2.5, 2.5, 0.5), control = seq(-2.5, 2.5, 0.5)), as.integer(arguments[3]))
seconds <- system.time(for (cell in split(cells, seq_len(nrow(cells)))) {
  shift <- sprintf("%g%+g*arm", cell$control, cell$active - cell$control)
  imputed <- mice(trial, as.integer(arguments[2]), c("", "", "mnar.logreg"), maxit = 1, seed = 1,
                  blots = list(y = list(ums = shift)), printFlag = FALSE)
  each <- sapply(complete(imputed, "all"), function(completed) {
    fit <- glm(y ~ arm + baseline, binomial, completed)
    c(coef(fit)[["arm"]], vcov(fit)["arm", "arm"])
  })
  pool.scalar(each[1, ], each[2, ])
})
cat(seconds[["elapsed"]])
