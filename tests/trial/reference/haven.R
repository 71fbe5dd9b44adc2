# Writes one small simulated trial as R and its haven package save it. Run it in this folder.
library(haven)
set.seed(7)
trial <- data.frame(
  ID = sprintf("S%02d", 1:24),
  ARM = rep(c("Placebo", "Drug"), 12),
  SEX = rep(c("F", "F", "M"), 8),
  BASE = round(rnorm(24, 20, 4), 1),
  CHG = c(0, NA, NA, round(rnorm(21, -3, 5), 1))
)
write.csv(trial, "haven.csv")
attr(trial$CHG, "label") <- "Change from baseline"
write_sav(trial, "haven.sav")
trial$CHG[2] <- tagged_na("a")
write_dta(trial, "haven.dta")
trial$CHG[2] <- tagged_na("A")
write_xpt(trial, "haven.xpt", version = 5)
suppressWarnings(write_sas(trial, "haven.sas7bdat"))
