"""One sitting at a source: its events, its running figures, and its end."""

import threading
from collections import Counter, deque
from collections.abc import Generator
from pathlib import Path

import numpy as np

from squeakscope.core.errors import AudioError, SettingsError
from squeakscope.pipeline.recipe import Recipe
from squeakscope.realtime.following import LONGEST_PIECE_S, Follower
from squeakscope.realtime.health import Health
from squeakscope.realtime.joining import join_study, write_marks
from squeakscope.realtime.ring import Ring
from squeakscope.realtime.saving import Saved
from squeakscope.realtime.sources import LOST, Event, Source
from squeakscope.study import Study

RATE_WINDOW_S = 10.0


class Listening:
    """One thread runs `steps`. Others may read the figures, `mark` and `stop`."""

    def __init__(
        self,
        source: Source,
        recipe: Recipe,
        path: Path | None,
        study: Study | None,
        most_samples: int,
        channel: int,
    ) -> None:
        self.source, self.path, self.study = source, path, study
        self.ring = Ring(source.name, source.sample_rate)
        self.health = Health(self.ring)
        self.counts: Counter[str] = Counter()
        """Of the calls so far, by label."""
        self.calls_per_min = 0.0
        """Over the last RATE_WINDOW_S."""
        self.marks: list[tuple[float, str]] = []
        self.notes: list[str] = []
        self.is_over = False
        self._follower = Follower(self.ring, recipe, str(path or source.name), channel)
        self._most_samples = most_samples
        self._recent_s: deque[float] = deque()
        self._marking = threading.Lock()
        _rehearse(recipe, source.sample_rate)

    @property
    def count(self) -> int:
        return sum(self.counts.copy().values())

    @property
    def is_saving(self) -> bool:
        return isinstance(self.source, Saved)

    def steps(self) -> Generator[list[Event]]:
        """The events of each piece of sound, often none, and at least ten times a second.

        However it is left, the file is finished. It then joins the study.
        """
        try:
            try:
                self.source.start()
                yield from self._listen()
            finally:
                self.source.close()
                with self._marking:
                    self.is_over = True
        except GeneratorExit, KeyboardInterrupt:
            self._join()
            raise
        if isinstance(self.source, Saved) and self.source.failure:
            raise self.source.failure
        if not self.ring.length_samples:
            raise AudioError(f"{self.source.name}: sent no sound. Check the recorder or the microphone.")
        self._join()

    def stop(self) -> None:
        self.source.stop()

    def mark(self, event: str) -> float:
        """Note an event at the latest sample, and return its time. It is on disk when this returns."""
        with self._marking:
            if self.is_over or self.path is None:
                raise SettingsError("An event can be marked only while sound is being recorded to a file.")
            saved = self.source.length_samples if isinstance(self.source, Saved) else self.ring.length_samples
            self.marks.append((round(saved / self.ring.sample_rate, 3), event.strip() or "event"))
            write_marks(self.path, self.marks)
            return self.marks[-1][0]

    def _listen(self) -> Generator[list[Event]]:
        longest = round(LONGEST_PIECE_S * self.ring.sample_rate)
        yield self.health.begin()
        while (left := self._most_samples - self.ring.length_samples) > 0:
            if (samples := self.source.read(min(left, longest))) is None:
                break
            events = self._warnings()
            if len(samples):
                events += self._follower.take(samples) + self.health.take(samples)
            yield self._counted(events)
        yield self._counted(self._follower.finish() + self.health.finish() + self._warnings())

    def _warnings(self) -> list[Event]:
        events = [self.source.warnings.popleft() for _ in range(len(self.source.warnings))]
        for event in events:
            if event["kind"] == LOST:
                self._follower.note_loss(event["start_s"], event["end_s"])
        return events

    def _counted(self, events: list[Event]) -> list[Event]:
        for event in events:
            if event["event"] == "call":
                self.health.note_call(event)
                self.counts[event["label"]] += 1
                self._recent_s.append(event["start_s"])
        now_s = self.ring.duration_s
        while self._recent_s and self._recent_s[0] < now_s - RATE_WINDOW_S:
            self._recent_s.popleft()
        self.calls_per_min = 60 * len(self._recent_s) / min(max(now_s, 1), RATE_WINDOW_S)
        return events

    def _join(self) -> None:
        # Python starts no workers while it exits. The study's next run then finds the file.
        if self.study and self.path and self.path.is_file() and threading.main_thread().is_alive():
            self.notes = join_study(self.study, self.path)


def _rehearse(recipe: Recipe, sample_rate: int) -> None:
    """Load every stage on a made-up call, so that the first real one is as prompt as the rest."""
    time_s = np.arange(round(0.5 * sample_rate)) / sample_rate
    sweep = 0.05 * np.sin(2 * np.pi * time_s * (20_000 + 25_000 * time_s)) * (abs(time_s - 0.33) < 0.03)
    samples = (sweep + np.random.default_rng(0).normal(0, 0.002, len(time_s))).astype(np.float32)
    ring = Ring("", sample_rate)
    follower, health = Follower(ring, recipe, ""), Health(ring)
    for piece in np.array_split(samples, 12):
        follower.take(piece)
    health.finish()
