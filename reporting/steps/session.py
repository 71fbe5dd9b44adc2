"""The one place that knows Snakemake: from its `workflow` and `config` to what the rules ask for."""

import atexit
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

from reporting.errors import Refusal
from reporting.resources import PACKAGE
from reporting.steps import summary, work
from reporting.steps.attempt import Attempt
from reporting.steps.jobs import load
from reporting.steps.request import Request
from reporting.steps.run import plan_run, work_folder


class Session:
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        request = _request(workflow, config)
        try:
            plan, output = request.resolve()
            self._attempt = Attempt(output, plan_run(plan, output), request.plan_file)
        except Refusal as refusal:
            self._attempt = Attempt(request.likely_output(), None, request.plan_file, list(refusal.problems))
        self._run = self._attempt.run
        self.analyses = list(self._run.plan.analyses) if self._run else []
        self.work = work_folder(self._attempt.folder)
        # A refused plan has no jobs, and its output may be no valid pattern.
        self.output = self._attempt.folder if self._run else self.work
        if workflow.is_main_process:
            if not self._run:
                self._attempt.last_words = [summary.listed("Nothing can run:", self._attempt.problems)]
            self._surround_execution(workflow)
            atexit.register(self._say_last_words)
        else:
            self._check_same_run()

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
        sources = self._run.plan.analyses[wildcards.analysis].files.values()
        return [str(path) for path in map(self._run.dataset_path, sources) if path in self._run.shared]

    def command(self, wildcards: Any) -> list[str]:
        """This very copy of the package, whatever the working directory holds, with sets in one order."""
        search = os.pathsep.join(filter(None, (str(PACKAGE.parent), os.environ.get("PYTHONPATH"))))
        python = ["env", f"PYTHONPATH={search}", "PYTHONHASHSEED=0", sys.executable, "-P"]
        return [*python, "-m", "reporting.steps", str(self.work)]

    def _surround_execution(self, workflow: Any) -> None:
        """Snakemake's own hooks will not do: they come after it has decided what is current, and are skipped
        in a module and when there is nothing to do."""
        execute = workflow.execute

        def execute_as_attempt(*, executor_plugin: Any, **settings: Any) -> Any:
            executor = executor_plugin.common_settings
            if executor.dryrun_exec or executor.touch_exec:
                if not self._run:
                    sys.exit(1)
                return execute(executor_plugin=executor_plugin, **settings)
            try:
                with self._attempt.recorded(afresh=workflow.dag_settings.forceall):
                    return execute(executor_plugin=executor_plugin, **settings)
            except Refusal:
                sys.exit(1)

        workflow.execute = execute_as_attempt

    def _say_last_words(self) -> None:
        stream = sys.stdout if self._attempt.succeeded else sys.stderr
        for paragraph in self._attempt.last_words:
            print(f"\n{paragraph}", file=stream, flush=True)

    def _check_same_run(self) -> None:
        """A cluster node reads the Snakefile again, and must find what the manifest will record."""
        if self._run is None or load(self.work / work.RUN).provenance != self._run.provenance:
            sys.exit(
                "The plan, data, code or installed versions here are not those that the run started with."
            )


def _request(workflow: Any, config: Mapping[str, Any]) -> Request:
    if not workflow.modifier.is_main_snakefile():
        return Request.from_module(config)
    # As typed: Snakemake's `config` would turn an output called 010 into 10.
    typed = dict(entry.split("=", 1) for entry in workflow.config_settings.config_args or ())
    return Request.from_command_line(workflow.overwrite_configfiles, typed)
