import pandas as pd

from squeakscope.study import Study


def test_the_demo_finds_its_planted_effect_and_can_be_repeated(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, printed = cli("demo")
    folder = tmp_path / "squeakscope-demo"
    assert status == 0 and str(folder / "report.html") in printed and "squeakscope app" in printed
    assert (folder / "spectrogram.png").read_bytes().startswith(b"\x89PNG")
    rate = pd.read_csv(folder / "comparisons.csv").iloc[0]
    assert rate["measure"] == "calls_per_min" and rate["effect"] < 0 and rate["p"] < 0.01
    truth = pd.read_csv(folder / "audio" / "truth.csv")
    assert abs(len(Study.open(folder).calls()) / len(truth) - 1) < 0.15
    status, printed = cli("demo")
    assert status == 0 and "16 unchanged" in printed


def test_the_demo_leaves_a_users_folder_alone(study, audio, cli):
    for folder in (audio, study.folder):
        before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
        status, printed = cli("demo", folder)
        assert status == 1 and "new or empty" in printed
        assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before
