"""The result as users get it, which can also show itself in a notebook."""

from aiesim.checks import result


class Result(result.Result):
    """What a run found. Field names are those of `aiesim run --json`."""

    def _repr_html_(self) -> str:
        from aiesim.report.html.page import notebook_summary

        return notebook_summary(self)
