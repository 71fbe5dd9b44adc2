"""The one place that knows Snakemake: from its `workflow` and `config` to what the rules ask for."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from reporting.audit.manifest import is_current
from reporting.audit.runlog import records_in
from reporting.errors import Refusal
from reporting.resources import PACKAGE
from reporting.steps import summary, work
from reporting.steps.attempt import Attempt
from reporting.steps.request import Request
from reporting.steps.run import work_folder
from reporting.steps.stale import may_stay


class Session:
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        gc.freeze()  # searching Snakemake's imports for garbage would slow a run with nothing to do
        try:
            self._attempt = Attempt.at(_request(workflow, config))
        except Refusal as refusal:
            sys.exit(summary.listed("Nothing can run:", refusal.problems))
        self._run = self._attempt.run
        # Known only once jobs are asked for. A graph, or a cluster node, is shown every job.
        self._spare_finished = False
        self._named: list[Path] = []
        self.output, self.work = self._attempt.folder, work_folder(self._attempt.folder)
        self.targets = self._targets(dry_run=workflow.output_settings.dryrun)
        # A module's Snakefile is read again for each `use rule`, and must not wait for its own lock.
        attempted = vars(workflow).setdefault("tipping_report_attempts", set())
        if not workflow.is_main_process:
            self._check_same_run()
        elif self.work not in attempted:
            attempted.add(self.work)
            self._surround_execution(workflow)
            atexit.register(self._say_last_words)

    def folder(self, step: str) -> str:
        """The pattern of a step's output."""
        return str(self.work / "{analysis}" / f"{step}-{{key}}")

    def log(self, step: str) -> str:
        return f"{self.folder(step)}.log"

    def made_by(self, *steps: str) -> Callable[[Any], list[str]]:
        """An input function: the current results of these steps for the job's analysis."""
        paths = self._run.paths if self._run else {}
        return lambda wildcards: [str(paths[wildcards.analysis, step]) for step in steps]

    def shared_files(self, wildcards: Any) -> list[str]:
        """An input function: those of the analysis's files that a job of their own reads."""
        assert self._run
        if self._spare_finished and Path(self.folder("validate").format(**wildcards)).exists():
            return self._no_job()
        sources = self._run.plan.analyses[wildcards.analysis].files.values()
        paths = dict.fromkeys(self._run.dataset_path(source.file, source.layout) for source in sources)
        return [str(path) for path in paths if path in self._run.shared]

    def report_to_publish(self, wildcards: Any) -> list[str]:
        """An input function: the analysis's report, unless it is in place already."""
        assert self._run
        folder = self.output / wildcards.analysis
        # Snakemake insists on a job for a file that the command line names.
        named = any(path.parent == folder.resolve() for path in self._named)
        provenance = self._run.provenance[wildcards.analysis]
        if self._spare_finished and not named and is_current(folder, provenance):
            return self._no_job()
        return [str(self._run.paths[wildcards.analysis, "report"])]

    def _no_job(self) -> list[str]:
        """An input that nothing makes, so that Snakemake drops the job and takes its output as it stands.

        It would otherwise delete and remake all that follows a file which another analysis has it read.
        """
        return [str(self.work / "never-made")]

    def command(self, wildcards: Any) -> list[str]:
        """This very copy of the package, whatever the working directory holds, with sets in one order."""
        search = os.pathsep.join(filter(None, (str(PACKAGE.parent), os.environ.get("PYTHONPATH"))))
        python = ["env", f"PYTHONPATH={search}", "PYTHONHASHSEED=0", sys.executable, "-P"]
        return [*python, "-m", "reporting.steps", str(self.work)]

    def _targets(self, *, dry_run: bool) -> list[Path]:
        if not self._run:
            return []
        targets = [self.output / name / "appendix.pdf" for name in self._run.provenance]
        if dry_run:
            # A real run first withdraws what is stale. A dry one moves nothing, so it asks for the work.
            log = records_in(self.output)
            for name, provenance in self._run.provenance.items():
                if not may_stay(self.output / name, provenance, log):
                    targets.append(self._run.paths[name, "report"])
        return targets

    def _surround_execution(self, workflow: Any) -> None:
        """Snakemake's own hooks will not do: they come after it has decided what is current, and are skipped
        in a module and when there is nothing to do."""
        execute = workflow.execute

        def execute_as_attempt(*, executor_plugin: Any, **settings: Any) -> Any:
            executor, asked = executor_plugin.common_settings, workflow.dag_settings
            forced = bool(asked.forceall or asked.forcerun or asked.forcetargets)
            self._spare_finished, self._named = not forced, [Path(name).resolve() for name in asked.targets]
            if executor.dryrun_exec or executor.touch_exec:
                return execute(executor_plugin=executor_plugin, **settings) if self._run else sys.exit(1)
            try:
                # A forced job starts by deleting its outputs, so they are moved out of its way.
                with self._attempt.recorded(afresh=forced):
                    return execute(executor_plugin=executor_plugin, **settings)
            except Refusal:
                sys.exit(1)

        workflow.execute = execute_as_attempt

    def _say_last_words(self) -> None:
        """At exit, so that they come below all that Snakemake has to say."""
        attempt = self._attempt
        refused = [summary.listed("Nothing can run:", attempt.problems)] if attempt.problems else []
        # A terminal that lacks the headline's minus sign must still show that one is there.
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        for paragraph in attempt.last_words or refused:
            print(f"\n{paragraph}", file=sys.stdout if attempt.succeeded else sys.stderr, flush=True)

    def _check_same_run(self) -> None:
        """A cluster node reads the Snakefile again, and must find what the manifest will record."""
        if self._run is None or work.load(self.work / work.RUN).provenance != self._run.provenance:
            sys.exit("The plan, data, code or versions here are not those that the run started with.")


def _request(workflow: Any, config: Mapping[str, Any]) -> Request:
    if workflow.modifier.is_main_snakefile():
        # As typed: Snakemake's `config` would turn an output called 010 into 10.
        typed = dict(entry.split("=", 1) for entry in workflow.config_settings.config_args or ())
        return Request.for_file(workflow.overwrite_configfiles, typed)
    if "analyses" in config:
        return Request(None, config.get("output"), config)
    return Request.for_file([] if "plan" in config else workflow.overwrite_configfiles, config)
