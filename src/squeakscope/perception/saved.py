"""Listeners from model files."""

from functools import lru_cache
from pathlib import Path

from squeakscope.core.errors import ModelError, SettingsError
from squeakscope.io.models import Model, read_model
from squeakscope.perception.cochleagram import FrontEnd
from squeakscope.perception.features import FeatureModel
from squeakscope.perception.listener import Listener
from squeakscope.perception.spectrum import SpectrumModel

_LISTENERS: dict[str, type[Listener]] = {"mif": FeatureModel, "spectrum-svm": SpectrumModel}


def read_listener(path: str | Path, method: str | None = None) -> Listener:
    return listener_of(read_model(path, "classifier", method), str(path))


@lru_cache(maxsize=2)
def listener_of(model: Model, name: str = "The model") -> Listener:
    """The listener in a `mif` or `spectrum-svm` model. `name` is what messages call it."""
    if model.method not in _LISTENERS:
        raise ModelError(
            f"{name}: a {model.method} classifier cannot listen. Train one with --method mif or spectrum-svm."
        )
    try:
        front_end = FrontEnd.parse(model.about["front_end"])
        return _LISTENERS[model.method].from_arrays(front_end, tuple(model.about["labels"]), model.arrays)
    except (LookupError, ValueError, TypeError, SettingsError) as error:
        raise ModelError(f"{name}: the model is damaged ({error}). Train it again.") from error
