# Writes the *.expected.csv files and the simulated data. Run from this folder: Rscript reference.R
source("reference-lib.R")
exact <- 1e-7; brute <- paste("lm and", version_of("mice"), "pool.scalar")

# two-group: a published worked example, regenerated from its seed. Its 40 imputations follow from the same stream.
set.seed(3672)
g <- rep(0:1, each = 250); x <- rnorm(500); truth <- 0.6 * g + 0.5 * x + rnorm(500)
gone <- runif(500) < plogis(uniroot(function(a) mean(plogis(a + x)) - 0.35, c(-6, 6))$root + x)
d <- data.frame(subject = 1:500, arm = factor(c("Control", "Treatment")[g + 1]), x, y = replace(truth, gone, NA))
seen_fit <- lm(y ~ arm + x, d); X <- cbind(1, g, x)
published <- replicate(40, {
  s <- sqrt(deviance(seen_fit) / rchisq(1, seen_fit$df.residual))
  b <- coef(seen_fit) + s * crossprod(chol(summary(seen_fit)$cov.unscaled), rnorm(3))
  replace(d$y, gone, X[gone, ] %*% b + s * rnorm(sum(gone)))
})
save_data(d, "two-group.csv")
save_data(data.frame(`_Imputation_` = rep(1:40, each = 500), subject = 1:500, y = c(published), check.names = FALSE), "two-group-imputed.csv")
terms <- c("arm", "x"); at <- function(Y, shift) rubin(d, Y, gone * shift, terms, "armTreatment")
r <- at(published, 0); stopifnot(abs(r[c("estimate", "lower", "upper")] - c(0.6392442, 0.4241224, 0.8543660)) < 1e-7)
expect("estimates", "method=mar;arm=Treatment", r, c(exact, exact, 1e-4, exact, exact, exact), "the published example")
for (cell in list(c(-0.5, 0), c(-1, 0), c(-1.5, 0.5), c(-1, -1)))
  expect("delta_grid", sprintf("strategy=mar;arm=Treatment;delta_active=%g;delta_control=%g", cell[1], cell[2]),
         at(published, ifelse(g == 1, cell[1], cell[2]))[-3], exact, brute)
expect("tipping_points", "sweep=delta;strategy=mar;arm=Treatment", c(value = nearest_root(function(t) at(published, t * g)[["lower"]], 5)), 1e-6, brute)
sigma <- sqrt(mean(apply(published, 2, var))); z <- drop(scale(g))
for (cell in list(c(0, 0), c(-0.5, 0), c(0.2, -0.2), c(-0.5, -0.5)))
  expect("pattern_mixture", sprintf("arm=Treatment;d=%g;d_slope=%g", cell[1], cell[2]), at(published, sigma * (cell[1] + cell[2] * z))[-3], exact, brute)
expect("tipping_points", "sweep=d_slope;arm=Treatment", c(value = nearest_root(function(t) at(published, sigma * t * z)[["lower"]], 3)), 1e-6, brute)
expect("tipping_points", "sweep=d;arm=Treatment", c(value = nearest_root(function(t) at(published, sigma * t)[["lower"]], 12)), 1e-6, brute)
finish("two-group-supplied")

expect("missingness", "arm=Control", c(n = 250, missing = sum(gone[g == 0])), 0, "counted")
expect("missingness", "arm=Treatment", c(n = 250, missing = sum(gone[g == 1])), 0, "counted")
s <- summary(fit <- glm(gone ~ arm + x, binomial, d, control = list(epsilon = 1e-13)))$coefficients
expect("missingness_model", "term=x", c(estimate = s["x", 1], se = s["x", 2]), 1e-5, "R glm; published 1.118 and 0.130")
expect("mcar_tests", "test=logistic", c(statistic = fit$null.deviance - fit$deviance, df = 2), c(1e-5, 0), "R glm")
expect_little(cbind(g, x, y = d$y))
expect("estimates", "method=complete_case;arm=Treatment", ancova_row(d, "y", terms, "armTreatment"), exact, "R lm")
many <- impute_norm(d, "y", terms, 20000); limit <- paste(version_of("mice"), "norm, 20,000 imputations")
expect("estimates", "method=mar;arm=Treatment", at(many, 0)[c("estimate", "se")], c(0.004, 0.0015), limit)
expect("tipping_points", "sweep=delta;strategy=mar;arm=Treatment",
       c(value = uniroot(function(t) at(many, t * g)[["lower"]], c(-2, -1))$root), 0.016, limit)
expect("tipping_points", "sweep=delta;strategy=mar;arm=Treatment", c(status = "tips"), 0, limit)
finish("two-group")

# selection: low outcomes go missing; travel distance predicts missingness and not the outcome.
set.seed(41); n <- 900
d <- data.frame(subject = 1:n, arm = factor(rep(c("Control", "Active"), n / 2), c("Control", "Active")), base = round(rnorm(n, 50, 8), 1), distance = round(rgamma(n, 4, 0.2), 1))
truth <- round(10 + 3 * (d$arm == "Active") + 0.8 * d$base + rnorm(n, 0, 6), 1)
d$y <- replace(truth, -0.7 - 0.1 * (truth - 51) + 0.05 * (d$distance - 20) + rnorm(n) > 0, NA)
save_data(d, "selection.csv"); expect_selection(d, c("arm", "base"), "distance", "Active"); finish("selection")

# retrieved-dropouts
set.seed(52); visits <- c("Week 4", "Week 8", "Week 12"); long <- simulate_retrieved(160, visits, 170)
save_data(long[!is.na(long$y), ], "retrieved-dropouts.csv")
expect_retrieved(long, visits, c("mar", "j2r"), cumulative = TRUE, list(c(-50, 0), c(-100, 50)))
finish("retrieved-dropouts")
