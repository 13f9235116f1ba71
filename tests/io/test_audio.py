import pickle
import struct
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from squeakscope.core.errors import AudioError, OutputError
from squeakscope.io.audio import find_recordings, open_recording, trigger_events, write_audio

RATE = 250_000
SOUND = np.random.default_rng(0).integers(-9000, 9000, 300_000).astype("<i2")


def chunk(name, content, size=None):
    return (
        name
        + struct.pack("<I", len(content) if size is None else size)
        + content
        + b"\0" * (len(content) % 2)
    )


def wav_bytes(sound, rate=RATE, before=b"", after=b"", size=None, riff_size=None):
    form = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, rate, 2 * rate, 2, 16))
    return chunk(b"RIFF", b"WAVE" + form + before + chunk(b"data", bytes(sound), size) + after, riff_size)


def saved(path, content, **options):
    path.write_bytes(content)
    return open_recording(path, **options)


def integers(recording):
    return recording.read(0, recording.length_samples)[0] * 32768


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("kind", "subtype"),
    [
        *(
            ("WAV", subtype)
            for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW")
        ),
        *(("WAVEX", "PCM_24"), ("RF64", "PCM_16"), ("W64", "PCM_24"), ("W64", "FLOAT")),
        *(("FLAC", "PCM_16"), ("FLAC", "PCM_24"), ("AIFF", "PCM_16")),
    ],
)
def test_samples_equal_those_of_libsndfile(tmp_path, kind, subtype, channels):
    path = tmp_path / "souris #1 été.wav"
    soundfile.write(
        path, np.random.default_rng(1).uniform(-1, 1, (140_001, channels)), RATE, subtype, format=kind
    )
    expected = soundfile.read(path, dtype="float32", always_2d=True)[0].T
    recording = pickle.loads(pickle.dumps(open_recording(path)))
    assert (recording.sample_rate, recording.length_samples, recording.flags) == (RATE, 140_001, ())
    for start, stop in ((0, 140_001), (70_001, 70_004), (5, 5), (140_001, 140_001)):
        samples = recording.read(start, stop)
        assert samples.dtype == np.float32
        assert samples.flags.c_contiguous
        np.testing.assert_array_equal(samples, expected[:, start:stop])


@pytest.mark.parametrize("suffix", [".wav", ".flac"])
def test_threads_share_a_recording(tmp_path, suffix):
    write_audio(path := tmp_path / f"a{suffix}", SOUND / 32768, RATE)
    recording = open_recording(path)
    with ThreadPoolExecutor(4) as pool:
        pieces = pool.map(
            lambda start: recording.read(start, start + 10_000)[0], range(0, len(SOUND), 10_000)
        )
    np.testing.assert_array_equal(np.concatenate(list(pieces)) * 32768, SOUND)


@pytest.mark.parametrize(
    ("size", "riff_size"), [(0, 0), (0, 36), (0, None), (1000, 1036), (2**32 - 1, 2**32 - 1), (10**7, 10**7)]
)
def test_a_header_that_was_never_finished_is_read_to_the_real_end(tmp_path, size, riff_size):
    recording = saved(tmp_path / "a.wav", wav_bytes(SOUND, size=size, riff_size=riff_size))
    assert recording.flags == ("truncated",)
    np.testing.assert_array_equal(integers(recording), SOUND)


@pytest.mark.parametrize("kind", ["WAV", "RF64", "W64", "FLAC"])
def test_a_cut_off_file_is_read_to_the_cut(tmp_path, kind):
    soundfile.write(path := tmp_path / "a.wav", SOUND, RATE, "PCM_16", format=kind)
    content = path.read_bytes()
    recording = saved(path, content[: len(content) * 6 // 10 | 1])
    assert recording.flags == ("truncated",)
    assert 175_000 < recording.length_samples <= 180_000
    np.testing.assert_array_equal(integers(recording), SOUND[: recording.length_samples])


def test_a_flac_whose_length_was_never_written(tmp_path):
    soundfile.write(path := tmp_path / "a.flac", SOUND, RATE)
    content = bytearray(path.read_bytes())
    content[22:42] = bytes(20)
    recording = saved(path, content)
    assert recording.flags == ("truncated",)
    assert recording.length_samples >= len(SOUND) - 1
    np.testing.assert_array_equal(integers(recording), SOUND[: recording.length_samples])


@pytest.mark.parametrize("sound", [SOUND, SOUND[:0]])
def test_metadata_after_the_sound_is_not_sound(tmp_path, sound):
    recording = saved(tmp_path / "a.wav", wav_bytes(sound, after=chunk(b"LIST", b"INFO" + b"x" * 999)))
    assert (recording.length_samples, recording.flags) == (len(sound), ())


@pytest.mark.skipif(sys.platform == "win32", reason="needs sparse files")
@pytest.mark.parametrize("wraps", [True, False])
def test_a_wav_past_4_gib(tmp_path, wraps):
    size = 2**32 + 1_000_000
    stated = (size - 2**32, size - 2**32 + 36) if wraps else (2**32 - 1, 2**32 - 1)
    with (path := tmp_path / "a.wav").open("wb") as file:
        file.write(wav_bytes(b"", size=stated[0], riff_size=stated[1]))
        file.seek(44 + size - SOUND.nbytes)
        file.write(SOUND.tobytes())
    recording = open_recording(path)
    assert (recording.length_samples, recording.flags) == (size // 2, ())
    np.testing.assert_array_equal(recording.read(size // 2 - len(SOUND), size // 2)[0] * 32768, SOUND)
    path.unlink()


@pytest.mark.parametrize(
    ("header_rate", "fields", "true_rate"),
    [
        (25_000, {"TE": 10}, RATE),
        (25_000, {"TE": 10, "Samplerate": RATE}, RATE),
        (25_000, {"TE": 10, "Samplerate": 25_000}, RATE),
        (RATE, {"TE": 1, "Samplerate": RATE}, RATE),
        (RATE, {"TE": 10, "Samplerate": RATE}, RATE),
        (44_100, {"Note": "TE: 10"}, 44_100),
    ],
)
def test_guano_gives_the_true_rate(tmp_path, header_rate, fields, true_rate):
    import guano

    (path := tmp_path / "a.wav").write_bytes(wav_bytes(SOUND, header_rate))
    metadata = guano.GuanoFile(str(path))
    for name, value in {"GUANO|Version": "1.0", **fields}.items():
        metadata[name] = value
    metadata.write(make_backup=False)
    recording = open_recording(path)
    assert (recording.sample_rate, recording.length_samples) == (true_rate, len(SOUND))
    assert recording.flags == (("time_expanded",) if true_rate != header_rate else ())
    assert open_recording(path, 300_000).sample_rate == 300_000


@pytest.mark.parametrize(
    ("name", "comment", "lead"), [("20240101_120000T.WAV", b"", 0), ("renamed.wav", b"by AudioMoth", 12)]
)
def test_audiomoth_silences_are_put_back(tmp_path, name, comment, lead):
    def marker(blocks):
        return np.array([1 if blocks >> bit & 1 else -1 for bit in range(32)] + [0] * 224, "<i2")

    first, second = SOUND[: lead + 512], SOUND[1000:201_000]
    stored = np.concatenate([first, marker(1001), marker(2), second[:199_936], marker(6), second[199_936:]])
    true = np.concatenate(
        [first, np.zeros(1003 * 256), second[:199_936], np.zeros(6 * 256), second[199_936:]]
    )
    before = chunk(b"LIST", (b"INFOICMT" + comment).ljust(436, b"\0")) if comment else b""
    recording = saved(tmp_path / name, wav_bytes(stored, before=before))
    assert (recording.length_samples, recording.flags) == (len(true), ("triggered",))
    np.testing.assert_array_equal(integers(recording), true)
    for start, stop in np.sort(np.random.default_rng(0).integers(0, len(true), (20, 2))):
        np.testing.assert_array_equal(recording.read(start, stop)[0] * 32768, true[start:stop])


def test_d500x_metadata_is_not_sound(tmp_path):
    metadata = (bytes(0xF0 - 44) + b"D500X V2.2.6").ljust(0x3D4, b"x")
    np.testing.assert_array_equal(
        integers(saved(tmp_path / "a.wav", wav_bytes(metadata + bytes(SOUND)))), SOUND
    )


def test_the_avisoft_trigger_is_the_lowest_bit_active_low(tmp_path):
    sound = np.tile(SOUND, 4) | 1
    for start in (0, 50_000, 1 << 20):
        sound[start : start + 9000] &= ~1
    (path := tmp_path / "a.wav").write_bytes(wav_bytes(sound))
    np.testing.assert_allclose(trigger_events(path), [0.2, (1 << 20) / RATE])
    path.write_bytes(wav_bytes(SOUND))
    with pytest.raises(AudioError, match="no Avisoft trigger"):
        trigger_events(path)


def test_damaged_floats_become_zero(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", [0.5, np.nan, np.inf, -np.inf, 1e30, -1.5], RATE, "FLOAT")
    assert open_recording(path).read(0, 6).tolist() == [[0.5, 0, 0, 0, 0, -1.5]]


@pytest.mark.parametrize("content", [None, b"", b"notes, not sound", b"RIFF\0\0\0\0WAVE", b"fLaC"])
def test_a_file_that_is_no_audio_gets_one_line(tmp_path, content):
    path = tmp_path / "bad.wav"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(AudioError, match=r"^[^\n]*bad\.wav: [^\n]*$"):
        open_recording(path)


def test_a_file_that_shrinks_or_goes_is_an_error_and_not_silence(tmp_path):
    recording = saved(path := tmp_path / "a.wav", wav_bytes(SOUND))
    path.write_bytes(wav_bytes(SOUND[:10]))
    with pytest.raises(AudioError, match="shorter"):
        recording.read(0, 100)
    path.unlink()
    with pytest.raises(AudioError, match="cannot be opened"):
        recording.read(0, 100)


@pytest.mark.parametrize("kind", ["WAV", "RF64", "W64", "FLAC"])
@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    changes=st.dictionaries(st.integers(0, 130), st.integers(0, 255), max_size=4), keep=st.integers(1, 3000)
)
def test_a_damaged_header_gives_finite_sound_or_an_audio_error(tmp_path, kind, changes, keep):
    soundfile.write(path := tmp_path / "0T.WAV", SOUND[:1000], RATE, "PCM_16", format=kind)
    content = bytearray(path.read_bytes())
    for place, value in changes.items():
        content[place] = value
    try:
        recording = saved(path, content[:keep])
        samples = recording.read(0, recording.length_samples)
    except AudioError:
        return
    assert samples.shape == (recording.channels, recording.length_samples)
    assert np.isfinite(samples).all()


def test_folders_are_searched_in_natural_order_without_doubles(tmp_path):
    wanted = ["day2/pup2.WAV", "day2/pup10.flac", "Day10/é #1.wav", "z.w64"]
    for name in [*wanted, "day2/._pup2.WAV", ".trash/a.wav", "notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = find_recordings([tmp_path, tmp_path / "day2" / ".." / "z.w64", tmp_path / "missing.wav"])
    assert [path.relative_to(tmp_path).as_posix() for path in found] == [*wanted, "missing.wav"]
    (tmp_path / "empty").mkdir()
    with pytest.raises(AudioError, match="empty: holds no recordings"):
        find_recordings(str(tmp_path / "empty"))


def test_written_audio_clips_and_does_not_wrap(tmp_path):
    write_audio(tmp_path / "a.wav", np.array([[1.5, -1.5], [0.25, 0.0]]), RATE)
    assert soundfile.read(tmp_path / "a.wav", dtype="int16")[0].tolist() == [[32767, 8192], [-32768, 0]]
    with pytest.raises(OutputError, match="cannot be written as audio"):
        write_audio(tmp_path / "a.csv", np.zeros(3), RATE)
    assert [path.name for path in tmp_path.iterdir()] == ["a.wav"]
