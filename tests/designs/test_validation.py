"""The model against published figures, and docs/validation.md against both."""

import json
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pytest

import aiesim
from aiesim.api.validate import validate
from aiesim.device.catalog import device_names, load_device
from aiesim.report.validation import Validation
from aiesim.scenario.bundled import bundled

PAGE = Path(__file__).parents[2] / "docs" / "validation.md"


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


def sources_table(validation):
    by_source = {}
    for row in validation.rows:
        by_source.setdefault(row.source, []).append(row)
    rows = []
    for source, own in by_source.items():
        tests = [abs(row.error) for row in own if row.role == "test" and row.error is not None]
        rows.append((source, str(len(own)), str(len(tests)), f"{max(tests):.2%}" if tests else ""))
    return table(("Source", "Figures", "Numeric tests", "Their largest error"), *rows)


def constants_table():
    """With AIE-ML's values, and those of AIE-ML v2 where they differ."""
    first, second = (load_device(name).facts for name in ("xcve2802", "xc2ve3858"))
    rows = []
    for key, fact in first.items():
        if key.startswith("timing."):
            name = key.removeprefix("timing.")
            value = str(fact.value) + (f" (v2: {second[key].value})" if second[key].value != fact.value else "")
            tried = ""
            if ranged := second.get(f"timing_ranges.{name}"):
                tried = "{} to {}".format(*sorted(ranged.value)) + (
                    "" if f"timing_ranges.{name}" in first else " on v2"
                )
            rows.append((f"`{name}`", value, tried, f"{fact.status.capitalize()}: {fact.source}"))
    return table(("Name", "Value", "Range", "Source"), *rows).replace("|  |", "| |")


def tables(validation):
    return [sources_table(validation), constants_table()]


@pytest.mark.parametrize("number", range(2))
def test_the_page_has_the_tables_that_the_code_gives(validation, number):
    text = tables(validation)[number]
    if f"\n\n{text}\n\n" not in PAGE.read_text(encoding="utf-8") + "\n":
        pytest.fail(f"docs/validation.md is out of date. Its table should be:\n\n{text}", pytrace=False)
