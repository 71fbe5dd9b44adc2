"""From a trial dataset to a tipping-point appendix.

    snakemake                                           the example in config.yaml
    snakemake --configfile PLAN --config output=DIR     your own plan
"""

from reporting.steps.processes import start_fork_server

# First, so that it imports the libraries for the jobs while this process reads the plan.
if workflow.is_main_process and not workflow.output_settings.dryrun:
    start_fork_server()

from reporting.steps.session import Session
from reporting.steps.stages import HALVES, PARTS

session = Session(workflow, config)

# Each wildcard but the first is a hash of all that the files below it depend on.
NUMBERS = session.work / "{analysis}" / "numbers-{numbers}"
WORDING = NUMBERS / "wording-{wording}"


wildcard_constraints:
    analysis=r"[\w-]+",
    contents="[0-9a-f]+",
    numbers="[0-9a-f]+",
    wording="[0-9a-f]+",
    part="|".join(PARTS),
    half="|".join(HALVES),


rule all:
    input:
        session.targets,


include: "workflow/rules/numbers.smk"
include: "workflow/rules/wording.smk"
