# What pip cannot supply. Where Pango cannot be installed system-wide, create this environment and install
# tipping-report into it. Jobs always use the Python that runs Snakemake, whose versions the manifest records.
channels: [conda-forge]
dependencies: ["python>=3.11,<3.14", pango, pip]
