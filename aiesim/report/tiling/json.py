"""An explained pattern, as plain values for JSON."""

from dataclasses import asdict
from typing import Any

from aiesim.access.explanation import Comparison, Explanation
from aiesim.access.spellings import Pattern
from aiesim.access.synthesis.nearest import Nearest
from aiesim.formats.cpp.write import tilings_cpp


def _plain(patterns: tuple[Pattern, ...] | None) -> list[dict[str, Any]] | None:
    return [pattern.model_dump(mode="json", exclude_defaults=True) for pattern in patterns] if patterns else None


def _nearest(nearest: Nearest) -> dict[str, Any]:
    kernel = nearest.kernel and nearest.kernel.model_dump(mode="json")
    return {"tilings": _plain(nearest.tilings), "work": nearest.work, "kernel": kernel}


def explanation_json(explanation: Explanation) -> dict[str, Any]:
    port, lowered, coverage, banks = explanation.port, explanation.lowered, explanation.coverage, explanation.banks
    bds, tasks = [], []
    if transfer := lowered.transfer:
        bds = [asdict(bd) for chain in transfer.chains for bd in chain]
        tasks = [{"bds": list(transfer.bd_numbers(task)), "repeat": task.repeat} for task in transfer.tasks]
    return {
        "legal": explanation.legal,
        "problems": [str(problem) for problem in lowered.problems],
        "warnings": [str(warning) for warning in lowered.warnings],
        "notes": list(explanation.notes),
        "device": explanation.device.name,
        "tile": port.dma.tile,
        "direction": "write" if port.write else "read",
        "dtype": port.dtype.name,
        "shape": list(port.shape),
        "bds": bds,
        "tasks": tasks,
        "compiler_bds": lowered.compiler_bds,
        "rewrite": _plain(lowered.rewrite),
        "cpp": tilings_cpp(explanation.tilings) if explanation.tilings else None,
        "nearest": lowered.nearest and _nearest(lowered.nearest),
        "cells": coverage and {"padding": coverage.padding, "skipped": coverage.skipped, "repeated": coverage.repeated},
        "banks": banks and asdict(banks),
        "spellings": {key: _plain(patterns) for key, patterns in explanation.spellings.items()},
        "order": None if explanation.order is None else explanation.order.tolist(),
    }


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    return {
        "equal": comparison.equal,
        "first_difference": comparison.position,
        "first": explanation_json(comparison.first),
        "second": explanation_json(comparison.second),
    }
