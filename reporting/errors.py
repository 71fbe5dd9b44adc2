"""The one kind of failure that is the user's to mend, and so is shown without a traceback."""


class Refusal(Exception):
    """Each problem is a plain sentence that names the cause and says what to do."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)
