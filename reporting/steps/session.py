"""The one place that knows Snakemake: from its `workflow` and `config` to what the rules ask for."""

import atexit
import gc
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event
from typing import Any

from reporting.audit import manifest
from reporting.audit.runlog import records_in
from reporting.errors import Refusal
from reporting.steps import processes, stages, summary, terminal, work
from reporting.steps.attempt import Attempt
from reporting.steps.request import Request
from reporting.steps.run import Run, work_folder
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
        self._local = workflow.is_main_process
        self.documents = summary.document_names(self._run.plan if self._run else None)
        self.targets = self._targets(dry_run=workflow.output_settings.dryrun)
        # A module's Snakefile is read again for each `use rule`, and must not wait for its own lock.
        attempted = vars(workflow).setdefault("tipping_report_attempts", set())
        if not self._local:
            self._check_same_run()
        elif self.work not in attempted:
            attempted.add(self.work)
            self._surround_execution(workflow)
            atexit.register(self._print_summary)

    def shared_files(self, wildcards: Any) -> list[str]:
        """An input function: those of the analysis's files that a job of their own reads."""
        assert self._run
        if self._spare_finished and (self._run.numbers(wildcards.analysis) / "trial").exists():
            return self._no_job()
        sources = self._run.plan.analyses[wildcards.analysis].files.values()
        paths = dict.fromkeys(self._run.dataset(source.file, source.layout) for source in sources)
        return [str(path) for path in paths if path in self._run.shared]

    def report_to_publish(self, wildcards: Any) -> list[str]:
        """An input function: the analysis's report, unless it is in place already."""
        assert self._run
        folder = self.output / wildcards.analysis
        # Snakemake insists on a job for a file that the command line names.
        named = any(path.parent == folder.resolve() for path in self._named)
        provenance = self._run.provenance[wildcards.analysis]
        if self._spare_finished and not named and manifest.is_current(folder, provenance):
            return self._no_job()
        return [str(self._run.appendix(wildcards.analysis))]

    def _no_job(self) -> list[str]:
        """An input that nothing makes, so that Snakemake drops the job and takes its output as it stands.

        It would otherwise delete and remake all that follows a file which another analysis has it read.
        """
        return [str(self.work / "never-made")]

    def command(self, wildcards: Any) -> list[str]:
        """The start of every rule's shell command."""
        return [*(processes.FORKED if self._local else processes.python("reporting.steps")), str(self.work)]

    def _targets(self, *, dry_run: bool) -> list[Path]:
        if not self._run:
            return []
        first = next(iter(self.documents.values()), manifest.NAME)
        targets = [self.output / name / first for name in self._run.provenance]
        if dry_run:
            # A real run first withdraws what is stale. A dry one moves nothing, so it asks for the work.
            log = records_in(self.output)
            for name, provenance in self._run.provenance.items():
                if not may_stay(self.output / name, provenance, log):
                    targets.append(self._run.appendix(name))
        return targets

    def _surround_execution(self, workflow: Any) -> None:
        """Snakemake's own hooks will not do: they come after it has decided what is current, and are skipped
        in a module and when there is nothing to do."""
        execute, shown = workflow.execute, workflow.output_settings
        # In a module the terminal is the other workflow's.
        quiet = workflow.modifier.is_main_snakefile() and not (shown.verbose or shown.printshellcmds)
        if quiet:
            terminal.quieten_snakemake()

        def execute_as_attempt(*, executor_plugin: Any, **settings: Any) -> Any:
            executor, asked = executor_plugin.common_settings, workflow.dag_settings
            forced = bool(asked.forceall or asked.forcerun or asked.forcetargets)
            self._spare_finished, self._named = not forced, [Path(name).resolve() for name in asked.targets]
            if executor.dryrun_exec or executor.touch_exec:
                return execute(executor_plugin=executor_plugin, **settings) if self._run else sys.exit(1)
            try:
                # A forced job starts by deleting its outputs, so they are moved out of its way.
                with self._attempt.recorded(afresh=forced) as due, self._for_jobs(due, quiet):
                    return execute(executor_plugin=executor_plugin, **settings)
            except Exception as error:
                if isinstance(error, Refusal) or (quiet and self._attempt.failure_explained):
                    sys.exit(1)
                raise

        workflow.execute = execute_as_attempt

    @contextmanager
    def _for_jobs(self, due: list[str], quiet: bool) -> Iterator[None]:
        """`due` names the analyses that are not in place."""
        assert self._run
        with ExitStack() as held:
            over = Event()
            held.enter_context(ThreadPoolExecutor(1)).submit(_import_findings, self._run, due, over)
            held.callback(over.set)
            if quiet:
                held.enter_context(terminal.snakemake_to_its_log())
            if quiet and due:
                held.enter_context(terminal.progress_shown(self._run, due))
            yield

    def _print_summary(self) -> None:
        """At exit, so that it comes below all that Snakemake has to say."""
        attempt = self._attempt
        refused = [summary.listed("Nothing can run:", attempt.problems)] if attempt.problems else []
        # A terminal that lacks the headline's minus sign must still show that one is there.
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        for paragraph in attempt.summary or refused:
            print(f"\n{paragraph}", file=sys.stdout if attempt.succeeded else sys.stderr, flush=True)

    def _check_same_run(self) -> None:
        """A cluster node reads the Snakefile again, and must find what the manifest will record."""
        if self._run is None or work.load(self.work / work.RUN).provenance != self._run.provenance:
            sys.exit("The plan, data, code or versions here are not those that the run started with.")


def _import_findings(run: Run, due: list[str], over: Event) -> None:
    """For the run's end. It waits for the first figures, since typesetting leaves a core idle."""
    figures = [[run.appendix(name).with_name(half) for half in stages.HALVES] for name in due]
    while figures and not any(all(map(Path.exists, halves)) for halves in figures) and not over.wait(0.1):
        pass
    stages.import_findings(run.plan)


def _request(workflow: Any, config: Mapping[str, Any]) -> Request:
    if workflow.modifier.is_main_snakefile():
        # As typed: Snakemake's `config` would turn an output called 010 into 10.
        typed = dict(entry.split("=", 1) for entry in workflow.config_settings.config_args or ())
        return Request.for_file(workflow.overwrite_configfiles, typed)
    if "analyses" in config:
        return Request.for_keys(config)
    return Request.for_file([] if "plan" in config else workflow.overwrite_configfiles, config)
