"""What the routes share: their dependencies, and tables as JSON."""

import json
from typing import Annotated, Any

import pandas as pd
from fastapi import Body, Depends, Request, Response

from squeakscope.app.session import Opened, Session
from squeakscope.core.errors import StudyError
from squeakscope.study import ConflictError


async def _session(request: Request) -> Session:
    return request.app.state.session


TheSession = Annotated[Session, Depends(_session)]


async def _opened(session: TheSession, study: str = "") -> Opened:
    opened = session.opened
    if opened is None or opened.key != study:
        raise StudyError("This tab's study is no longer the open one. Open it again to go on with it.")
    return opened


TheStudy = Annotated[Opened, Depends(_opened)]
Text = Annotated[str, Body(embed=True)]


def check_unchanged(seen: Any, stored: Any, what: str) -> None:
    """Refuse to overwrite what another tab has saved since this one loaded it, unless `seen` is None."""
    if seen is not None and seen != stored:
        raise ConflictError(f"{what} changed in another tab.")


def answer(**parts: Any) -> Response:
    """A JSON object. Tables go as a list for each column, with null for blanks, ten times faster than as rows."""

    def encode(part: Any) -> str:
        if not isinstance(part, pd.DataFrame):
            return json.dumps(part, default=str)
        return to_object(
            {name: column.to_json(orient="values", double_precision=6) for name, column in part.items()}
        )

    def to_object(members: dict[str, str]) -> str:
        return "{" + ",".join(f"{json.dumps(name)}:{text}" for name, text in members.items()) + "}"

    return Response(
        to_object({name: encode(part) for name, part in parts.items()}), media_type="application/json"
    )
