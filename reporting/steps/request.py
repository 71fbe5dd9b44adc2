"""Which plan to run, and into which folder."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reporting.errors import Refusal
from reporting.plan.load import load_plan, parse_plan
from reporting.plan.schema import Plan
from reporting.plan.strict_yaml import parse_yaml
from reporting.plan.text import read_text
from reporting.resources import ROOT

EXAMPLE = ROOT / "config.yaml"


@dataclass(frozen=True)
class Request:
    plan_file: Path | None
    output: str | None = None
    keys: Mapping[str, Any] = field(default_factory=dict)  # the plan itself, where there is no file
    problems: Sequence[str] = ()

    @classmethod
    def for_file(cls, files: Sequence[Path], settings: Mapping[str, Any]) -> "Request":
        """Only the file's name is taken from Snakemake, whose own reading would change its values."""
        files = [*files, *([Path(settings["plan"])] if "plan" in settings else [])]
        problems = [
            f"`{key}` cannot be set here, only `plan` and `output` can. Put it in the plan."
            for key in settings
            if key not in ("plan", "output")
        ]
        if len(files) > 1:
            problems.append(f"Give one plan, not {len(files)}: plans are never merged.")
        return cls((files[0] if files else EXAMPLE).absolute(), settings.get("output"), problems=problems)

    def resolve(self) -> tuple[Plan, Path]:
        if self.problems:
            raise Refusal(*self.problems)
        plan = load_plan(self.plan_file) if self.plan_file else parse_plan(self.keys, Path.cwd())
        return plan, Path(self.output or plan.output).expanduser()

    def likely_output(self) -> Path:
        """Where a refused plan would have written, since its attempt is logged there too."""
        output = self.output
        if not output and self.plan_file:
            with suppress(Refusal, OSError):
                text = read_text(self.plan_file)
                # The line alone can be read even when the rest of the file cannot.
                line = re.search(r"^output\s*:.*", text, re.MULTILINE | re.IGNORECASE)
                keys, _ = parse_yaml(f"output:{line[0].partition(':')[2]}" if line else text, "")
                output = keys.get("output") if isinstance(keys, dict) else None
        named = output if output and isinstance(output, str | Path) else Plan.model_fields["output"].default
        return Path(named).expanduser()


def output_problems(output: Path) -> list[str]:
    if re.search(r"[{}<>]", str(output)):
        return [f"Snakemake reads braces and angle brackets in {output} as a pattern. Rename it."]
    if Path.cwd().is_relative_to(output.resolve()):
        return [
            f"The output folder, {output}, would hold the work files, which have subjects' data and are "
            "kept below the working directory. Choose a folder of its own, such as results."
        ]
    return []
