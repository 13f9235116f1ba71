"""What every request must pass: a loopback Host, our own Origin, and the token from the launch address."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 32 << 20

# Any port, because an SSH tunnel may use another at its near end.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::(?P<port>\d{1,5}))?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_NO_TOKEN = "Open the full address that Squeakscope printed when it started. It changes at every start."


class Guard:
    """ASGI middleware. The token comes once in the address, and from then on in a cookie."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        host = _LOOPBACK.fullmatch(request.headers.get("host", ""))
        # Browsers share cookies between ports, so two servers need two names.
        cookie = f"squeakscope-{host['port'] if host else ''}"
        launched = self._matches(request.query_params.get("token"))

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if launched and host:
                    headers.append("Set-Cookie", f"{cookie}={self.token}; Path=/; HttpOnly; SameSite=Strict")
            await send(message)

        answer = self.app
        if not host:
            answer = _refuse(request, 403, "Squeakscope answers only at 127.0.0.1 or localhost.")
        elif _is_foreign(request):
            answer = _refuse(request, 403, "Squeakscope does not answer other web pages.")
        elif not (launched or self._matches(request.cookies.get(cookie))):
            answer = _refuse(request, 401, _NO_TOKEN)
        elif int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            answer = _refuse(request, 413, "A request may hold 32 MB at most. Change fewer calls at once.")
        await answer(scope, receive, send_with_headers)

    def _matches(self, offered: str | None) -> bool:
        return secrets.compare_digest((offered or "").encode(), self.token.encode())


def _is_foreign(request: Request) -> bool:
    """Whether another page sent this. A link to the app's own front page may come from anywhere."""
    own = f"http://{request.headers['host']}"
    site = request.headers.get("sec-fetch-site", "none")
    elsewhere = site not in ("none", "same-origin") and request.scope["path"] != "/"
    return elsewhere or request.headers.get("origin", own) != own


def _refuse(request: Request, status: int, reason: str) -> Response:
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"error": reason}, status)
    return PlainTextResponse(reason, status)
