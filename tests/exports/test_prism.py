import numpy as np
import pandas as pd
import pytest
import pzfx

import squeakscope
from tests.exports.conftest import PUPS

RATE = "Call rate (calls/min)"


def test_days_are_rows_and_each_animal_keeps_its_subcolumn(reviewed, tmp_path, cli):
    status, printed = cli("export", reviewed.folder, "--to", "prism", "-o", tmp_path / "p.pzfx")
    assert status == 0 and "p.xlsx" in printed
    table = pzfx.read_pzfx(str(tmp_path / "p.pzfx"), RATE).set_index("ROWTITLE")
    book = pd.read_excel(tmp_path / "p.xlsx", None, engine="openpyxl", header=None, dtype=object)
    animals, rates = (book[name].iloc[1:, 1:] for name in ("Which animal", "Call rate (calls min)"))
    assert list(map(int, table.index)) == [4, 10]
    assert [name.rpartition("_")[0] for name in table] == ["+/+"] * 3 + ["KO <é>"] * 3
    np.testing.assert_allclose(table.to_numpy(float), rates.to_numpy(float))
    counts = {animal: days for animal, (_, *days) in PUPS.items()} | {"007": (6, 7)}  # As reviewed.
    for animal, column in zip(animals.iloc[0], table.to_numpy(float).T, strict=True):
        np.testing.assert_allclose(column, np.array(counts.get(animal, [None] * 2), float) * 40)
    assert set(animals.iloc[0].dropna()) == set(PUPS)


def test_without_days_each_group_is_a_column(study):
    study.set_sheet(study.sheet().drop(columns="PND"))
    path = squeakscope.export(study, "prism")
    durations = pzfx.read_pzfx(str(path), "Call duration (ms)")
    assert list(durations) == ["+/+", "KO <é>"]
    assert sorted(durations["KO <é>"].dropna()) == pytest.approx([46, 48], abs=4)
    assert b'TableType="OneWay"' in path.read_bytes()


def test_only_an_untouched_export_is_replaced(study):
    path = squeakscope.export(study, "prism")
    assert squeakscope.export(study, "prism") == path
    pd.DataFrame({"mine": [1]}).to_excel(path.with_suffix(".xlsx"))
    with pytest.raises(squeakscope.OutputError, match=r"prism\.xlsx"):
        squeakscope.export(study, "prism")


def test_excel_gives_each_call_its_animal(reviewed, tmp_path):
    calls = pd.read_excel(
        squeakscope.export(reviewed, output=tmp_path / "calls.xlsx"), engine="openpyxl", dtype={"animal": str}
    )
    assert calls.groupby(["genotype", "animal", "PND"]).size()["KO <é>"].to_dict() == {
        ("=d", 4): 3,
        ("e", 4): 4,
        ("e", 10): 2,
    }
