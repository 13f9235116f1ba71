import copy

import matio
import numpy as np
import pandas as pd
import pytest
from skimage import exposure

import squeakscope
from squeakscope.core.boxes import Boxes
from squeakscope.core.errors import ModelError
from squeakscope.detection import DETECTORS
from squeakscope.detection.deepsqueak import merge_in_time
from squeakscope.detection.deepsqueak.image import equalise, prepare_image, resize
from squeakscope.detection.deepsqueak.network_file import convert_network, read_network
from squeakscope.dsp.block import Block
from squeakscope.evaluation.detection import score_detection
from squeakscope.io.audio import open_recording
from squeakscope.io.tables import load_calls
from tests.conftest import needs
from tests.detection.sounds import block_of, spans, whistles

NEW, OLD = "2025.02.18.Mouse.YoloR3.mat", "Mouse Detector YOLO R2.mat"


@pytest.fixture(scope="module")
def networks(data):
    return data / "deepsqueak-networks"


def find(block, model):
    return DETECTORS["deepsqueak"].run(
        block, DETECTORS.choose("deepsqueak", values={"model": model}).settings
    )


@pytest.mark.parametrize("name", [NEW, OLD])
def test_both_layouts_find_the_marked_mouse_calls(data, networks, name):
    """An independent conversion of the newer network gave 103 boxes, F1 0.93, and 0.83 at IoU > 0.5."""
    truth = load_calls(data / "mouse-labelled" / "truth.csv")
    found = pd.concat(
        pd.DataFrame(
            spans(find(Block.read(open_recording(path)), networks / name)), columns=["start_s", "end_s"]
        ).assign(recording=path)
        for path in truth["recording"].unique()
    )
    assert len(found) == pytest.approx(103, abs=3)
    assert score_detection(truth, found).f1 == pytest.approx(0.93, abs=0.025)
    assert score_detection(truth, found, min_iou=0.5).f1 > 0.81


def test_boxes_hold_the_call_at_any_gain(networks):
    samples = whistles([(0.2, 0.26)], 0.6, first_hz=55_000, last_hz=70_000)
    loud, quiet = (find(block_of(samples * gain), networks / NEW) for gain in (10, 0.01))
    assert (loud.low_hz[0], loud.high_hz[0]) == pytest.approx((55_000, 70_000), abs=8000)
    np.testing.assert_allclose(spans(loud), spans(quiet), atol=1e-4)


def test_the_long_network_finds_an_alarm_call(networks):
    samples = whistles([(2.0, 3.0)], 5, first_hz=24_000, last_hz=22_000)
    settings = DETECTORS.choose(
        "deepsqueak", values={"model": networks / "2025.02.05.Rat.Long.YoloR2.mat", "high_hz": 50_000}
    ).settings
    np.testing.assert_allclose(
        spans(DETECTORS["deepsqueak"].run(block_of(samples), settings)), [(2, 3)], atol=0.3
    )


@pytest.mark.parametrize(
    ("name", "fields"), [("pool_1", {"PoolSize": [3, 3]}), ("swish_1", {}), ("concat_1", {"NumInputs": 2})]
)
def test_an_unsupported_layer_is_named(networks, name, fields):
    variables = copy.deepcopy(
        matio.load_from_mat(
            str(networks / OLD), variable_names=["detector", "wind", "noverlap", "nfft", "imLength"]
        )
    )
    graph = variables["detector"].properties["any"][0, 0]["Network"].properties["any"][0, 0]
    layer = graph["Layers"][3, 0]
    old_name = layer.properties["any"][0, 0]["Name"].item()
    fields = {"Name": name} | fields
    layer.properties["any"] = np.array(
        [[tuple(np.array([value]) for value in fields.values())]], [(key, object) for key in fields]
    )
    graph["Connections"] = graph["Connections"].map(
        lambda end: np.array([name]) if end.item() == old_name else end
    )
    with pytest.raises(ModelError, match=f"layer '{name}' is not supported"):
        convert_network(variables)


def test_files_that_are_no_network_get_one_line(cli, data, networks, tmp_path):
    (tmp_path / "cut.mat").write_bytes((networks / NEW).read_bytes()[:100_000])
    detections = next((data / "other-formats").rglob("mouse.mat"))
    for path, message in (
        (tmp_path / "absent.mat", "cannot be opened"),
        (tmp_path / "cut.mat", "damaged"),
        (detections, "holds no"),
    ):
        with pytest.raises(ModelError, match=f"{path.name}: .*{message}"):
            read_network(path)
    audio = data / "ultrasonic" / "deer_mouse_pup.wav"
    status, printed = cli("detect", audio, "--method", "deepsqueak", "-o", tmp_path / "calls.csv")
    assert status == 1 and "--model FILE.mat" in printed and not (tmp_path / "calls.csv").exists()
    assert len(squeakscope.detect(audio, model=networks / NEW))


def test_boxes_that_overlap_in_time_merge_whatever_their_frequency():
    merged = merge_in_time(Boxes.of([3, 0, 0.5], [4, 1, 2], [1, 20, 80], [2, 30, 90], [0.5, 0.6, 0.8]))
    assert spans(merged).tolist() == [[0, 2], [3, 4]]
    assert (merged.low_hz[0], merged.high_hz[0], merged.score[0]) == pytest.approx((20, 90, 0.7))


def test_resizing_equals_pytorchs_antialiased_bicubic():
    torch = needs("torch")
    image = np.random.default_rng(0).random((70, 33), np.float32)
    expected = torch.nn.functional.interpolate(
        torch.tensor(image)[None, None], (50, 50), mode="bicubic", antialias=True
    )
    np.testing.assert_allclose(resize(image, (50, 50)), expected[0, 0], atol=1e-5)


def test_a_steady_line_is_flattened_and_a_call_is_not():
    log_power = np.log(np.random.default_rng(0).exponential(size=(200, 300)))
    log_power[50], log_power[120, 100:160] = 6, 6
    image = prepare_image(log_power, equalised=False)
    assert image[50].mean() < image[10].mean() and image[120, 100:160].min() == 1


def test_equalisation_follows_scikit_images_but_for_the_rayleigh_curve():
    rng = np.random.default_rng(0)
    image = np.clip(rng.normal(np.linspace(0.25, 0.75, 300), 0.08, (200, 300)), 0, 1).astype(np.float32)
    shares = np.expm1(-(equalise(image) ** 2) / 0.32) / np.expm1(-1 / 0.32)
    expected = exposure.equalize_adapthist(image, 50, clip_limit=0.005 + 1 / 256)
    assert np.abs(shares - expected).mean() < 0.02 < np.abs(image - expected).mean()
