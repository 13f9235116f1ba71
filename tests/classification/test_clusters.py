import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from squeakscope.classification.clusters import assign_clusters, find_clusters
from squeakscope.classification.embedding import map_contours
from squeakscope.core.contour import Contour
from squeakscope.core.errors import SettingsError, TableError
from squeakscope.reporting.call_map import call_map
from tests.classification.repertoire import SHAPES, contours_of, write_cohort


@pytest.mark.parametrize("count", [2, 3, 4])
def test_planted_shapes_and_their_number_are_found(count):
    calls, contours = contours_of(25, shapes=dict(list(SHAPES.items())[:count]))
    assert adjusted_rand_score(calls["label"], assign_clusters(find_clusters(contours), contours)) == 1


def test_a_given_number_is_kept_and_the_largest_cluster_is_first():
    contours = contours_of(25)[1]
    clusters = assign_clusters(find_clusters(contours, 6), [*contours, Contour.empty()])
    assert np.isnan(clusters[-1])
    sizes = np.bincount(clusters[:-1].astype(int))[1:]
    assert len(sizes) == 6 and list(sizes) == sorted(sizes, reverse=True)


def test_too_few_calls_or_clusters_are_refused():
    contours = contours_of(1)[1]
    with pytest.raises(TableError, match="at least 5"):
        find_clusters(contours * 10, 5)
    with pytest.raises(TableError, match="have 0"):
        find_clusters([Contour.empty()])
    with pytest.raises(SettingsError, match="from 2"):
        find_clusters(contours, 1)


def test_the_map_keeps_shapes_apart_beyond_its_landmarks():
    calls, contours = contours_of(100)
    points = map_contours([*contours, Contour.empty()], landmarks=100)
    assert np.isnan(points[-1]).all()
    assert cross_val_score(KNeighborsClassifier(), points[:-1], calls["label"]).min() > 0.98


def test_the_picture_draws_every_call_and_gathers_rare_names():
    names = [f"r{number}" for number in range(30)] + ["r0"] * 10
    (axes,) = call_map(np.random.default_rng(0).random((40, 2)), names).axes
    legend = [text.get_text() for text in axes.get_legend().get_texts()]
    assert (legend[0], legend[-1]) == ("r0 (n = 11)", "9 others (n = 9)")
    assert sum(len(dots.get_offsets()) for dots in axes.collections) == 40


def test_saved_clusters_keep_their_numbers_in_a_later_cohort(cli, tmp_path):
    first, later = write_cohort(tmp_path / "first", 3), write_cohort(tmp_path / "later", 1, seed=1)
    status, printed = cli("cluster", first, "-o", tmp_path / "first.csv", "--save", tmp_path / "shapes.sqm")
    assert status == 0 and "36 calls in 4 clusters" in printed
    options = ("--model", tmp_path / "shapes.sqm", "--map", tmp_path / "map.svg", "--colour-by", "data_set")
    assert cli("cluster", first, later, "-o", tmp_path / "both.csv", *options)[0] == 0
    before, both = pd.read_csv(tmp_path / "first.csv"), pd.read_csv(tmp_path / "both.csv")
    assert list(both["cluster"]) == list(before["cluster"][:4]) * 12
    assert list(both["label"]) == list(SHAPES) * 12
    assert both["map_x"].notna().all()
    assert "(n = 12)" in (tmp_path / "map.svg").read_text(encoding="utf-8")


def test_missing_audio_is_reported_and_the_rest_is_clustered(cli, tmp_path):
    table = write_cohort(tmp_path, 2)
    (tmp_path / "1.wav").unlink()
    status, printed = cli("cluster", table, "-o", tmp_path / "calls.csv", "--clusters", 4)
    assert status == 1 and "1.wav" in printed
    assert list(pd.read_csv(tmp_path / "calls.csv")["cluster"].isna()) == [False] * 12 + [True] * 12
