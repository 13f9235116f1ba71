"""What the user says about a study."""

import datetime
from typing import Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError, ValidationInfo, field_validator, model_validator

from squeakscope.core.settings import Settings

_TYPES: dict[str, Any] = {
    "text": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "date": datetime.date,
}


class UserField(Settings):
    """One of the user's own fields. Its value is converted to its type; None leaves it blank."""

    name: str = Field(min_length=1, max_length=200)
    type: Literal["text", "integer", "number", "boolean", "date"] = "text"
    value: Any = None

    @field_validator("value")
    @classmethod
    def _convert(cls, value: Any, info: ValidationInfo) -> Any:
        kind = info.data.get("type", "text")
        if value is None or value == "":
            return None
        try:
            return TypeAdapter(_TYPES[kind], config={"allow_inf_nan": False}).validate_python(value)
        except ValidationError as error:
            raise ValueError(f"'{info.data.get('name')}' takes a value of type {kind}") from error


class Info(Settings):
    """Make one from a user's values with `Info.parse` or `info.updated`, which raise SettingsError."""

    name: str = Field(min_length=1, max_length=200)
    date: datetime.date | None = None
    notes: str = Field("", max_length=1_000_000)
    fields: tuple[UserField, ...] = ()

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len({field.name for field in self.fields}) < len(self.fields):
            raise ValueError("two fields have the same name; rename one")
        return self
