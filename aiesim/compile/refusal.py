"""How a pass says that a design gets no machine program."""

from aiesim.errors import Problem


class NoProgram(Exception):
    """If `proved`, the hardware cannot run the design. Otherwise a search gave up, and the verdict is unknown."""

    def __init__(self, *problems: Problem, proved: bool = True) -> None:
        super().__init__(problems[0].cause)
        self.problems, self.proved = problems, proved


def refuse_if_any(*problems: Problem) -> None:
    if problems:
        raise NoProgram(*problems)
