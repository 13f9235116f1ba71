"""Microphones, through PortAudio."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from types import ModuleType
from typing import Any

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.core.errors import AudioError, MissingExtraError, import_extra
from squeakscope.io.audio.growing import from_pcm
from squeakscope.pipeline.runner import MIN_SAMPLE_RATE
from squeakscope.realtime.losses import Arrival, Gap, LossCounter
from squeakscope.realtime.sources import LOST, NOTHING, WAIT_S, Source, warning

RATES = (44_100, 48_000, 96_000, 192_000, 200_000, 250_000, 256_000, 300_000, 384_000, 500_000, 768_000)
_AMPLE_RATE = 384_000
_USUAL_NAMES = ("default", "mic", "microphone")
# Windows lists a device once for each of its sound systems. These two can leave its samples as they are.
_WASAPI = "Windows WASAPI"
_DIRECT_SYSTEMS = (_WASAPI, "Windows WDM-KS")
_BLOCK_S, _BUFFER_S = 0.004, 0.032
# A device that sends nothing for this long is gone. It may take longer to begin.
_GONE_S, _FIRST_SOUND_S = 2.5, 6.0
_in_use: set[Microphone] = set()
# PortAudio is not safe from several threads, and on Windows it wants the one that started it.
_THREAD = ThreadPoolExecutor(1, "squeakscope-portaudio")


def _on_its_thread[**Given, Result](function: Callable[Given, Result]) -> Callable[Given, Result]:
    @wraps(function)
    def call(*given: Given.args, **named: Given.kwargs) -> Result:
        return _THREAD.submit(function, *given, **named).result()

    return call


@dataclass(frozen=True)
class Device:
    number: int
    name: str
    system: str
    channels: int
    own_rate: int
    is_default: bool

    @property
    def title(self) -> str:
        """Unlike its number, this stays the same when other devices come and go."""
        return f"{self.name} ({self.system})"

    @property
    def is_direct(self) -> bool:
        return self.system in _DIRECT_SYSTEMS

    def rates(self) -> list[int]:
        """Those that it accepts. A sound system that resamples accepts nearly any."""
        return [rate for rate in sorted({*RATES, self.own_rate}) if self.accepts(rate)]

    @_on_its_thread
    def accepts(self, sample_rate: int, channels: int = 1) -> bool:
        if any(microphone.device == self for microphone in _in_use.copy()):
            # Asking would open the device a second time, in the midst of a recording.
            return any(microphone.sample_rate == sample_rate for microphone in _in_use.copy())
        portaudio = _portaudio()
        with suppress(portaudio.PortAudioError):
            portaudio.check_input_settings(**self.stream_settings(sample_rate, channels))
            return True
        return False

    def stream_settings(self, sample_rate: int, channels: int) -> dict[str, Any]:
        exclusive = _portaudio().WasapiSettings(exclusive=True) if self.system == _WASAPI else None
        sound = {"samplerate": sample_rate, "channels": channels, "dtype": "int16"}
        return sound | {"device": self.number, "extra_settings": exclusive}

    def best_rate(self) -> int:
        """Its own if that holds mice's calls, and otherwise the highest that is of any use."""
        if self.own_rate >= 192_000 and self.accepts(self.own_rate):
            return self.own_rate
        rates = self.rates() or [self.own_rate]
        return max((rate for rate in rates if rate <= _AMPLE_RATE), default=rates[0])


def _portaudio() -> ModuleType:
    try:
        return import_extra("sounddevice", "live")
    except OSError as error:
        raise MissingExtraError(
            f"Microphones need the PortAudio library ({error}). On Debian or Ubuntu, run: apt install libportaudio2"
        ) from error


@_on_its_thread
def list_devices() -> list[Device]:
    """The inputs that are plugged in now."""
    portaudio = _portaudio()
    if not _in_use:
        # PortAudio looks for devices only as it starts, and sounddevice has no public way to start it again.
        portaudio._terminate()
        portaudio._initialize()
    systems, usual = portaudio.query_hostapis(), portaudio.default.device[0]
    return [
        Device(
            number,
            about["name"],
            systems[about["hostapi"]]["name"],
            about["max_input_channels"],
            round(about["default_samplerate"]),
            number == usual,
        )
        for number, about in enumerate(portaudio.query_devices())
        if about["max_input_channels"]
    ]


def find_device(wanted: str, devices: list[Device]) -> Device:
    """By its number, its name or a part of that."""
    text = wanted.strip().casefold()
    found = (
        [one for one in devices if text == str(one.number)]
        or [one for one in devices if text in (one.name.casefold(), one.title.casefold())]
        or [one for one in devices if text in _USUAL_NAMES and one.is_default]
        or [one for one in devices if text in one.name.casefold() and len(text) > text.isdigit() * 2]
    )
    for system in _DIRECT_SYSTEMS if len(found) > 1 else ():
        if direct := [one for one in found if one.system == system]:
            found = direct
            break
    if len(found) == 1:
        return found[0]
    names = "; ".join(f"{one.number} {one.name}" for one in found or devices)
    if found:
        raise AudioError(f"{wanted}: fits several microphones. Give the number of one: {names}.")
    remedy = f"Give a WAV file, or the number of one of these: {names}." if devices else "None is plugged in."
    raise AudioError(f"{wanted}: there is no such file or microphone. {remedy}")


class Microphone(Source):
    """Silence stands in for lost samples, so that later times stay true."""

    def __init__(self, device: Device, sample_rate: int | None, channel: int | None) -> None:
        super().__init__(device.name, sample_rate or device.best_rate())
        self.device, self._channel = device, channel or 1
        if self._channel > device.channels:
            raise AudioError(f"{self.name}: has no channel {channel}. Choose from 1 to {device.channels}.")
        if not device.accepts(self.sample_rate, self._channel):
            rates = ", ".join(map(str, device.rates()))
            remedy = f"It takes {rates} Hz." if rates else "Close other programs that use it."
            raise AudioError(f"{self.name}: cannot record at {self.sample_rate} Hz. {remedy}")
        if self.sample_rate < MIN_SAMPLE_RATE:
            raise AudioError(
                f"{self.name}: at {self.sample_rate} Hz it cannot hold ultrasound, which needs {MIN_SAMPLE_RATE} Hz "
                "or more. Choose another rate or device (see --list)."
            )
        self._arrivals: queue.SimpleQueue[tuple[bytes, float, bool]] = queue.SimpleQueue()
        self._losses, self._ready = LossCounter(self.sample_rate), deque[Floats | Gap]()
        self._stream: Any = None
        self._given, self._silence_left, self._has_ended = 0, 0, False
        self._patience_s = _FIRST_SOUND_S

    @_on_its_thread
    def start(self) -> None:
        portaudio = _portaudio()
        _in_use.add(self)
        try:
            self._stream = portaudio.RawInputStream(
                **self.device.stream_settings(self.sample_rate, self._channel),
                blocksize=round(_BLOCK_S * self.sample_rate),
                latency=_BUFFER_S,
                dither_off=True,
                callback=self._on_sound,
            )
            self._stream.start()
        except portaudio.PortAudioError as error:
            raise AudioError(
                f"{self.name}: cannot be opened ({error}). Close other programs that use it, and check that "
                "this one may use the microphone."
            ) from error

    def read(self, most_samples: int) -> Floats | None:
        if not (self._ready or self._silence_left or self._has_ended):
            self._receive()
        if not self._silence_left and self._ready and isinstance(gap := self._ready[0], Gap):
            self._ready.popleft()
            self._silence_left = gap.length_samples
            start_s, lost_s = self._given / self.sample_rate, gap.length_samples / self.sample_rate
            message = (
                f"{self.name}: lost {lost_s * 1000:.0f} ms of sound at {start_s:.1f} s. Silence stands in for it, "
                "so later times are true. Close other programs, or try another USB port."
            )
            self.warnings.append(warning(LOST, start_s, message, end_s=start_s + lost_s))
        if self._silence_left:
            samples = np.zeros(min(self._silence_left, most_samples), np.float32)
            self._silence_left -= len(samples)
        elif self._ready and not isinstance(piece := self._ready.popleft(), Gap):
            samples = piece[:most_samples]
            self._ready.extendleft([piece[most_samples:]] if len(piece) > most_samples else [])
        else:
            return None if self._has_ended else NOTHING
        self._given += len(samples)
        return samples

    def close(self) -> None:
        self.stop()
        if self._stream is not None:
            # A driver whose device is gone may never answer.
            closing = threading.Thread(target=self._stream.close, daemon=True)
            closing.start()
            closing.join(_GONE_S)
        _in_use.discard(self)

    def _on_sound(self, samples: Any, count: int, times: Any, status: Any) -> None:
        if not self.is_stopped:
            self._arrivals.put((bytes(samples), time.perf_counter(), status.input_overflow))

    def _receive(self) -> None:
        try:
            stored, time_s, overflowed = self._arrivals.get(timeout=WAIT_S)
        except queue.Empty:
            # Waits are counted, not timed, so that a pause of this program is not blamed on the device.
            self._patience_s -= WAIT_S
            if self.is_stopped or self._patience_s < 0 or not self._stream.active:
                self._end()
            return
        self._patience_s = _GONE_S
        samples = from_pcm(stored)[self._channel - 1 :: self._channel]
        self._ready += self._losses.take(Arrival(samples, time_s, overflowed))

    def _end(self) -> None:
        self._ready += self._losses.release()
        self._has_ended = True
        if not self.is_stopped:
            end_s = self._given / self.sample_rate
            message = f"{self.name}: stopped sending sound at {end_s:.1f} s, so the recording ended. Was it unplugged?"
            self.warnings.append(warning("source_lost", end_s, message))
