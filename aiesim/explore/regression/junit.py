"""A regression run as JUnit XML, which CI services show as tests."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from aiesim.explore.regression.result import Regression
from aiesim.explore.regression.view import worded

_SUITE = "aiesim.regress"


def _legal(text: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in text)


def to_junit(found: Regression) -> str:
    errors = sum(case.status == "error" for case in found.cases)
    failures = sum(not case.ok for case in found.cases) - errors
    counts = {"tests": str(len(found.cases)), "failures": str(failures), "errors": str(errors)}
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", {"name": _SUITE, **counts})
    for case in found.cases:
        test = SubElement(suite, "testcase", classname=_SUITE, name=_legal(case.name))
        changes = sorted(case.changes, key=lambda change: not change.worse)
        text = _legal("\n".join(map(worded, changes)) or case.message)
        if not case.ok:
            kind = "error" if case.status == "error" else "failure"
            SubElement(test, kind, type=case.status, message=text.partition("\n")[0]).text = text
        elif text:
            SubElement(test, "system-out").text = text
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'
