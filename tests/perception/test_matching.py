import cv2
import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from squeakscope.perception.features import draw_candidates
from squeakscope.perception.matching import Template, TemplateBank
from squeakscope.perception.selection import Candidates, choose_sets, log_odds_weight, merit, rate_candidates


def picture(frames, seed):
    return np.random.default_rng(seed).gamma(1, size=(67, frames)).astype(np.float32)


@pytest.mark.parametrize("frames", [200, 312, 313, 511, 1500])
def test_matches_agree_with_opencv_across_block_edges(frames):
    templates = list(draw_candidates([picture(400, 0)], 40, 200, np.random.default_rng(1)))
    call = picture(frames, 2)
    best, frame = TemplateBank(templates).match(call)
    for index, template in enumerate(templates):
        rows = call[template.first_channel :][: len(template.values)]
        expected = cv2.matchTemplate(rows, np.array(template.values), cv2.TM_CCOEFF_NORMED)[0]
        assert best[index] == pytest.approx(expected.max(), abs=1e-4)
        assert expected[frame[index]] == pytest.approx(expected.max(), abs=1e-4)


def test_a_template_is_found_at_any_gain_but_only_in_its_own_channels():
    call = picture(900, 0)
    block = call[20:31, 850:900]
    best, frame = TemplateBank([Template(block, 20), Template(block, 23)]).match(5 * call + 100)
    assert (best[0], frame[0]) == (pytest.approx(1, abs=1e-4), 850)
    assert best[1] < 0.3


def test_a_short_call_is_continued_with_silence():
    template, call = picture(100, 0)[60:], picture(30, 1)
    padded = np.pad(call[60:], ((0, 0), (0, 70)))
    best, _ = TemplateBank([Template(template, 60)]).match(call)
    assert best[0] == pytest.approx(np.corrcoef(template.ravel(), padded.ravel())[0, 1], abs=1e-5)


def test_constant_patches_and_templates_correlate_at_zero():
    call = picture(500, 0)
    call[:10] = 3
    bank = TemplateBank([Template(picture(50, 1)[:10], 0), Template(np.ones((5, 20), np.float32), 30)])
    assert bank.match(call)[0].tolist() == [0, 0]
    assert bank.match(np.zeros((67, 1), np.float32))[0].tolist() == [0, 0]


def test_candidates_cover_all_sizes_up_to_the_cap():
    candidates = list(draw_candidates([picture(400, 0)], 2000, 75, np.random.default_rng(0)))
    shapes = np.array([candidate.values.shape for candidate in candidates])
    assert (shapes.min(axis=0).tolist(), shapes.max(axis=0).tolist()) == ([2, 2], [67, 75])


@pytest.mark.parametrize(("hit", "alarm", "true", "release"), [(1, 0, 0.469, 1), (0.8, 0.1, 0.163, 0.417)])
def test_merit_has_the_published_values(hit, alarm, true, release):
    assert merit(hit, alarm) == pytest.approx(true, abs=1e-3)
    assert merit(hit, alarm, 0.5) == pytest.approx(release, abs=1e-3)


def test_weights_are_log_odds_and_finite_for_a_perfect_feature():
    weights = log_odds_weight(np.array([0.8, 1]), np.array([0.1, 0]), 16, 32)
    assert weights == pytest.approx([np.log2(36), 9])


def test_the_threshold_gives_the_most_information_of_any():
    is_target = np.arange(200) < 20
    responses = np.random.default_rng(0).normal(0.4 + 0.2 * is_target, 0.1, (3, 200))
    rated = rate_candidates(responses, is_target, "information")
    for row, found, detected in zip(responses, rated.merit, rated.detected, strict=True):
        best = max(mutual_info_score(is_target, row >= value) for value in row[is_target]) / np.log(2)
        assert found == pytest.approx(best, rel=0.02)
        assert found == pytest.approx(mutual_info_score(is_target, detected) / np.log(2))


@pytest.mark.parametrize("rule", ["information", "release"])
def test_the_search_prefers_a_complement_to_a_better_copy(rule):
    is_target = np.arange(100) < 10
    detected = np.zeros((4, 100), bool)
    detected[:2, :7] = detected[2, 7:10] = detected[3, 50:] = True
    rated = rate_candidates(detected + 0.0, is_target, rule)
    merits = merit(detected[:, :10].mean(axis=1), detected[:, 10:].mean(axis=1))
    assert rated.merit[3] == 0
    candidates = Candidates(rated.threshold, merits, np.array([1, 1, 1, -1]), detected)
    assert choose_sets(candidates, is_target, rule, sets=5, least=1, most=20) == [[0, 2], [1]]
    assert choose_sets(candidates, is_target, rule, sets=1, least=3, most=20) == [[0, 2, 1]]
    assert choose_sets(candidates, is_target, rule, sets=2, least=8, most=1) == [[0], [1]]
