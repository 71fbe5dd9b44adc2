cores: all
keep-going: true # one failed analysis does not stop the others
quiet: [rules, host]

# A result's path carries a hash of all that it depends on, and it appears whole or not at all.
rerun-triggers: mtime
drop-metadata: true
ignore-incomplete: true
# A run locks its own output folder, in a way that a kill cannot leave behind.
nolock: true

# The default solver, and the default rate limit's timer, each cost about a second a run.
scheduler: greedy
max-jobs-per-timespan: 1000/0s
