from pathlib import Path

GRAPHS = Path(__file__).parent / "graphs"


def line_of(file, text):
    """`file:line` of the first line that holds the text."""
    lines = (GRAPHS / file).read_text().splitlines()
    return f"{file}:{next(number for number, line in enumerate(lines, 1) if text in line)}"
