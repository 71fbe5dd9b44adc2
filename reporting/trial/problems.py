"""Gathers refusals, so that one run reports every problem that it can see."""

from collections.abc import Callable, Iterable
from typing import ParamSpec, TypeVar

from reporting.errors import Refusal

P = ParamSpec("P")
T = TypeVar("T")


class Problems:
    def __init__(self) -> None:
        self.found: dict[str, None] = {}

    def add(self, problems: Iterable[str]) -> None:
        self.found |= dict.fromkeys(problems)

    def attempt(self, step: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | None:
        """The step's result, or None if it refused."""
        try:
            return step(*args, **kwargs)
        except Refusal as refusal:
            self.add(refusal.problems)
            return None

    def refusal(self) -> Refusal:
        return Refusal(*self.found)

    def stop_if_any(self) -> None:
        if self.found:
            raise self.refusal()


def first_few(examples: Iterable[str], total: int) -> str:
    shown = [example for example, _ in zip(examples, range(3), strict=False)]
    return "; ".join(shown) + (f"; and {total - len(shown):,} more" if total > len(shown) else "")
