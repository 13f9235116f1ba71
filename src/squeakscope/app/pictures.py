"""Keeps the tiles of the recordings last looked at, and sharpens their distant views in the background."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable

from squeakscope.core.errors import AudioError
from squeakscope.dsp.tiles import Tile, Tiles

_RECORDINGS_KEPT = 3
# Sharpening stands back for this long after each new view, which then has the processor to itself.
_COURTESY_S = 0.1


class Pictures:
    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, Tiles] = OrderedDict()
        self._lock = threading.Lock()
        self._rough: Tiles | None = None
        self._refining = False
        self._viewed_s = 0.0
        self._failure: tuple[Tiles, AudioError] | None = None

    def tiles(self, key: Hashable, make: Callable[[], Tiles]) -> Tiles:
        with self._lock:
            if key not in self._kept:
                self._kept[key] = make()
            self._kept.move_to_end(key)
            if len(self._kept) > _RECORDINGS_KEPT:
                self._kept.popitem(last=False)
            return self._kept[key]

    def tile(self, tiles: Tiles, level: int, index: int) -> Tile:
        """A tile at once. If it is a draft, its recording becomes the one that is being sharpened."""
        tile = tiles.tile(level, index)
        if tile.final:
            self._viewed_s = time.monotonic()
        else:
            with self._lock:
                if self._failure and self._failure[0] is tiles:
                    raise self._failure[1]
                self._rough = tiles
                if not self._refining:
                    self._refining = True
                    threading.Thread(target=self._refine, name="squeakscope-tiles", daemon=True).start()
        return tile

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()
            self._rough = self._failure = None

    def _refine(self) -> None:
        finished = None
        while True:
            with self._lock:
                tiles = self._rough
                if tiles is None or tiles is finished:
                    self._refining = False
                    return
            time.sleep(max(self._viewed_s + _COURTESY_S - time.monotonic(), 0))
            try:
                finished = None if tiles.refine() else tiles
            except AudioError as error:
                finished, self._failure = tiles, (tiles, error)
