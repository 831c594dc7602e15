"""The model against published figures, and docs/validation.md against both."""

import json
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pytest

import aiesim
from aiesim.api.validate import Validation, validate
from aiesim.device.catalog import device_names, load_device
from aiesim.scenario.bundled import bundled

PAGE = Path(__file__).parents[2] / "docs" / "validation.md"
ROLES = {"test": "test", "calibration": "**fitted**", "input": "input"}


@pytest.fixture(scope="module")
def validation():
    return validate()


def errors(validation, wanted):
    return [abs(row.simulated / row.published - 1) for row in validation.rows if row.unit and wanted(row)]


def test_every_rate_is_within_5_percent_and_every_latency_within_10(validation):
    assert [row.simulated for row in validation.rows if row.quantity == "verdict"] == ["deadlock"]
    assert max(errors(validation, lambda row: row.quantity != "latency")) <= 0.05
    assert max(errors(validation, lambda row: row.quantity == "latency")) <= 0.10


@pytest.mark.parametrize("role", ["test", "calibration"])
def test_rates_are_within_2_percent_on_average_and_latencies_within_4(validation, role):
    rates = errors(validation, lambda row: row.role == role and row.quantity != "latency")
    latencies = errors(validation, lambda row: row.role == role and row.quantity == "latency")
    assert fmean(rates) <= 0.02 and fmean(latencies) <= 0.04
    if role == "test":
        assert (validation.mean_error, validation.mean_latency_error) == pytest.approx((fmean(rates), fmean(latencies)))


def test_the_latency_error_covers_every_latency_that_is_too_low(validation):
    for row in (row for row in validation.rows if row.quantity == "latency"):
        share, cycles = load_device(row.device).latency_error
        margin = cycles if row.unit == "cycles" else cycles / 1.25  # ns, at the faster of the two clocks
        assert row.simulated * (1 + share) + margin >= row.published, row


def test_the_validated_error_covers_every_rate_and_is_claimed_for_one_device(validation):
    rates = [row for row in validation.rows if "rate" in row.quantity or row.quantity == "interval"]
    assert {row.device for row in rates} == {"xcve2802", "xc2ve3858"}
    assert load_device("xcve2802").validated_error >= max(abs(row.error) for row in rates)
    assert [name for name in device_names() if load_device(name).validated_error] == ["xcve2802"]


def test_every_validation_scenario_is_compared_and_none_has_its_own_constants(validation):
    names = {name for name in bundled() if name.startswith("validation/")}
    assert names == {row.scenario for row in validation.rows}
    assert not any(aiesim.load(name).timing for name in names)


@pytest.mark.parametrize(("errors", "ok"), [([0.049, 0, 0], True), ([0.051, 0, 0], False), ([0.03, -0.03], False)])
def test_either_limit_can_fail(validation, errors, ok):
    assert Validation(tuple(replace(validation.rows[0], error=error) for error in errors)).ok == ok


def test_the_command_prints_the_table_and_json(cli, validation, monkeypatch):
    monkeypatch.setattr("aiesim.api.validate.validate", lambda progress: validation)
    table, printed = cli("validate"), json.loads(cli("validate", "--json").out)
    assert table.status == 0
    assert f"mean error of {validation.mean_error:.2%}" in table.out
    lines = [" ".join(line.split()) for line in table.out.splitlines()]
    assert any(line.startswith("copy_128 latency, cycles 376 ") and line.endswith(" fitted") for line in lines)
    assert any(line.startswith("fft_256 latency, cycles 1178 ") and line.endswith(" fitted") for line in lines)
    assert all(row.source in table.out for row in validation.rows)
    assert printed["ok"]
    assert [row["simulated"] for row in printed["rows"]] == [row.simulated for row in validation.rows]

    wrong = Validation((replace(validation.rows[0], error=0.2),))
    monkeypatch.setattr("aiesim.api.validate.validate", lambda progress: wrong)
    failed = cli("validate")
    assert failed.status == 1
    assert "+20.00%  FAILS" in failed.out


def table(*rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]))


def figures_table(validation):
    sources = list(dict.fromkeys(row.source for row in validation.rows))
    rows = [
        (
            f"`{row.scenario.removeprefix('validation/')}`{row.set and ', ' + row.set}",
            ", ".join(filter(None, (row.quantity, row.unit))),
            *(value if isinstance(value, str) else f"{value:.6g}" for value in (row.published, row.simulated)),
            "" if row.error is None else f"{row.error:+.2%}",
            ROLES[row.role],
            str(sources.index(row.source) + 1),
        )
        for row in validation.rows
    ]
    summary = (
        f"The {len(validation.errors)} test rows of rates and times have a mean error of {validation.mean_error:.2%}, "
        f"and the largest is {max(validation.errors):.2%}.\nThe {len(validation.latency_errors)} test rows of "
        f"latencies have a mean error of {validation.mean_latency_error:.2%}, and the largest is "
        f"{max(validation.latency_errors):.2%}."
    )
    return "\n\n".join(
        [
            table(("Scenario", "Figure", "Published", "Simulated", "Error", "Role", "Source"), *rows),
            "\n".join(f"{number}. {source}." for number, source in enumerate(sources, 1)),
            summary,
        ]
    )


def facts_table(wanted):
    """One row for each fact and each value that it has on some device."""
    devices = {}
    for name in device_names():
        for key, fact in load_device(name).facts.items():
            if wanted(key, fact):
                devices.setdefault(key, {}).setdefault((json.dumps(fact.value), fact.status, fact.source), []).append(
                    name
                )
    rows = [
        (f"`{key.removeprefix('timing.')}`", "all" if names == device_names() else ", ".join(names), *fact)
        for key, facts in devices.items()
        for fact, names in facts.items()
    ]
    return table(("Name", "Devices", "Value", "Status", "Source"), *rows).replace('"', "")


def tables(validation):
    return [
        figures_table(validation),
        facts_table(lambda key, fact: "timing" in key),
        facts_table(lambda key, fact: "timing" not in key and fact.status != "documented"),
    ]


@pytest.mark.parametrize("number", range(3))
def test_the_page_has_the_tables_that_the_code_gives(validation, number):
    text = tables(validation)[number]
    if f"\n\n{text}\n\n" not in PAGE.read_text(encoding="utf-8") + "\n":
        pytest.fail(f"docs/validation.md is out of date. Its table should be:\n\n{text}", pytrace=False)
