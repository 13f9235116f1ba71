"""A method is one module with a `METHOD`; each stage lists its methods in one table."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from squeakscope.core.errors import SettingsError
from squeakscope.core.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Method[Run]:
    """A function, the class of its settings, and named variants of those settings."""

    run: Run
    settings: type[Settings]
    summary: str
    """A sentence for menus and for the report's methods paragraph, citing the publication if any."""
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Choice:
    """A method by name with its settings: all that is needed to repeat a step."""

    method: str
    settings: Settings

    def to_dict(self) -> dict[str, Any]:
        """The form used in settings files and in a study's record."""
        return {"method": self.method, **self.settings.model_dump(mode="json", exclude_none=True)}


@dataclass(frozen=True)
class MethodTable[M: Method[Any]]:
    """The methods of one stage. Their modules are imported only when chosen."""

    stage: str
    modules: Mapping[str, str]
    load: Callable[[str], ModuleType] = importlib.import_module

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.modules)

    def __getitem__(self, name: str) -> M:
        if not isinstance(name, str) or name not in self.modules:
            raise SettingsError(f"There is no {self.stage} {name!r}. Choose from: {', '.join(self.names)}.")
        return self.load(self.modules[name]).METHOD

    def choose(self, name: str, preset: str | None = None, values: Mapping[str, Any] | None = None) -> Choice:
        """The named method with its defaults, overlaid by a preset and then by single values."""
        method = self[name]
        if preset is not None and preset not in method.presets:
            offered = f"Choose from: {', '.join(method.presets)}." if method.presets else "It has none."
            raise SettingsError(f"The {self.stage} '{name}' has no preset '{preset}'. {offered}")
        try:
            settings = method.settings.parse({**(method.presets[preset] if preset else {}), **(values or {})})
        except SettingsError as error:
            raise SettingsError(f"The {self.stage} '{name}': {error}.") from error
        return Choice(name, settings)
