import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from squeakscope.core.calls import calls_table
from squeakscope.core.errors import SettingsError, TableError
from squeakscope.evaluation.coverage import score_boxes, score_coverage, score_hits
from squeakscope.evaluation.detection import score_detection
from squeakscope.evaluation.matching import match_calls
from squeakscope.evaluation.overlap import Overlaps


def table(*rows, **columns):
    names = ["start_s", "end_s", "low_hz", "high_hz"][: len(rows[0]) if rows else 4]
    return calls_table(pd.DataFrame(list(rows), columns=names).assign(**{"recording": "a.wav"} | columns))


def pairs(*arguments, **options):
    return list(zip(*(rows.tolist() for rows in match_calls(*arguments, **options)), strict=True))


def test_a_second_detection_of_one_call_is_false():
    score = score_detection(table((1, 2), (5, 6)), table((1, 1.2), (1.3, 2.1), (8, 9)))
    assert (score.precision, score.recall, score.f1) == pytest.approx((1 / 3, 1 / 2, 2 / 5))
    assert score.false_positive_rate == pytest.approx(2 / 3)
    assert (score.median_onset_error_s, score.median_offset_error_s) == pytest.approx((0.3, 0.1))


def test_more_pairs_win_over_the_best_single_overlap():
    assert pairs(table((0, 1), (1, 2)), table((0, 1.1), (0, 0.1))) == [(0, 1), (1, 0)]


def test_calls_that_only_touch_or_lie_in_other_recordings_do_not_match():
    assert pairs(table((0, 1)), table((1, 2))) == []
    assert pairs(table((0, 1)), table((0, 1), recording="b.wav")) == []


def test_boxes_tell_simultaneous_calls_apart():
    truth, found = table((0, 1, 20e3, 25e3), (0, 1, 50e3, 60e3)), table((0, 1, 52e3, 60e3))
    assert pairs(truth, found, by="box") == [(1, 0)]
    assert pairs(truth, found, by="box", min_iou=0.85) == []


def test_channels_must_agree_only_where_the_truth_marks_several():
    found = table((0, 1), channel=2)
    assert pairs(table((0, 1)), found) == [(0, 0)]
    assert pairs(table((0, 1), (3, 4), channel=[1, 2]), found) == []


def test_point_marks_and_whole_file_rows_match():
    assert pairs(table((0.5, 0.5)), table((0, 1))) == [(0, 0)]
    assert pairs(pd.DataFrame({"recording": ["b.wav", "a.wav"]}), table((0, 1))) == [(1, 0)]


@pytest.mark.parametrize(("marked", "detected"), [(0, 0), (0, 1), (1, 0)])
def test_empty_tables_score_zero(marked, detected):
    truth, found = (table(*[(0, 1, 1e3, 2e3)] * count) for count in (marked, detected))
    assert score_detection(truth, found).f1 == 0
    assert score_hits(truth, found, mode="union").f1 == 0
    assert score_coverage(truth, found).iou == 0


def test_bad_requests_are_explained():
    with pytest.raises(TableError, match="low_hz"):
        match_calls(table((0, 1)), table((0, 1)), by="box")
    with pytest.raises(SettingsError, match="min_iou"):
        match_calls(table((0, 1)), table((0, 1)), min_iou=50)
    crowd = table(*[(0, 1)] * 5000)
    with pytest.raises(TableError, match="pairs of overlapping calls"):
        match_calls(crowd, crowd)


def test_a_long_recording_is_matched_group_by_group():
    start = np.arange(100_000.0)
    truth = pd.DataFrame({"start_s": start, "end_s": start + 0.5})
    found = pd.concat([truth, truth + 0.2], ignore_index=True)
    truth_rows, found_rows = match_calls(truth, found)
    assert np.array_equal(truth_rows, start) and np.array_equal(found_rows, start)


corners = st.tuples(st.integers(0, 20), st.integers(1, 8), st.integers(0, 10), st.integers(1, 6))
boxes = st.lists(corners.map(lambda c: (c[0], c[0] + c[1], c[2], c[2] + c[3])), min_size=1, max_size=10)


def masks(rectangles):
    painted = np.zeros((len(rectangles), 30, 20), bool)
    for mask, (start, end, low, high) in zip(painted, rectangles, strict=True):
        mask[start:end, low:high] = True
    return painted


def pixel_iou(one, other):
    return (one & other).sum() / (one | other).sum()


@given(boxes, boxes)
def test_every_metric_equals_counting_pixels(marked, detected):
    truth, found, truth_masks, found_masks = table(*marked), table(*detected), masks(marked), masks(detected)
    iou = np.array([[pixel_iou(one, other) for other in found_masks] for one in truth_masks])
    most = (maximum_bipartite_matching(csr_array(iou > 0.1)) >= 0).sum()
    assert score_detection(truth, found, min_iou=0.1, by="box").true_positives == most

    overlaps = Overlaps.of(truth, found, "box")
    best = score_boxes(overlaps, "max")
    assert best.truth == pytest.approx(iou.max(axis=1)) and best.found == pytest.approx(iou.max(axis=0))
    united = [
        pixel_iou(mask, found_masks[row > 0].any(axis=0)) for mask, row in zip(truth_masks, iou, strict=True)
    ]
    assert score_boxes(overlaps, "union").truth == pytest.approx(united)

    all_marked, all_found = truth_masks.any(axis=0), found_masks.any(axis=0)
    coverage, shared = score_coverage(truth, found), (all_marked & all_found).sum()
    assert coverage.iou == pytest.approx(pixel_iou(all_marked, all_found))
    assert (coverage.of_truth, coverage.of_found) == pytest.approx(
        (shared / all_marked.sum(), shared / all_found.sum())
    )


def test_pieces_of_a_call_hit_it_together_only_in_union_mode():
    truth, found = table((0, 3, 0, 10)), table((0, 1, 0, 10), (1, 2, 0, 10), (2, 3, 0, 10))
    assert score_hits(truth, found, min_iou=0.5).recall == 0
    assert score_hits(truth, found, min_iou=0.5, mode="union").recall == 1
    assert score_hits(truth, found).precision == 1
