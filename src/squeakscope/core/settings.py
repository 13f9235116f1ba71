"""The base of every method's settings, which drive the TOML file, the app's form and the record."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from squeakscope.core.errors import SettingsError


class Settings(BaseModel):
    """Frozen, validated settings. Give each field a `description`: the app shows it as help."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate a user's values, raising SettingsError for any that is unknown or out of range."""
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            raise SettingsError("; ".join(cls._explain(problem) for problem in error.errors())) from error

    def updated(self, values: Mapping[str, Any]) -> Self:
        """A validated copy with some values replaced."""
        return self.parse({**dict(self), **values})

    @classmethod
    def _explain(cls, problem: Mapping[str, Any]) -> str:
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            return f"unknown setting '{name}' (the settings are: {', '.join(cls.model_fields) or 'none'})"
        reason = problem["msg"].removeprefix("Value error, ")
        return f"setting {name} = {problem['input']!r}: {reason}" if name else reason
