"""From a trial dataset to a tipping-point appendix.

    snakemake                                           the example in config.yaml
    snakemake --configfile PLAN --config output=DIR     your own plan
"""

from reporting.steps.session import Session

session = Session(workflow, config)


wildcard_constraints:
    analysis=r"[\w-]+",
    key="[0-9a-f]+",


rule all:
    input:
        session.targets,


include: "workflow/rules/validate.smk"
include: "workflow/rules/diagnose.smk"
include: "workflow/rules/impute.smk"
include: "workflow/rules/sweep.smk"
include: "workflow/rules/draw.smk"
include: "workflow/rules/report.smk"
