"""Answer only this machine's own page, and let that page load nothing from elsewhere."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from feldpost.tracking.servers import LOOPBACK

LARGEST_REQUEST = 8_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = _refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_guarded)


def _refusal(scope: Scope) -> JSONResponse | None:
    """Any port is fine, so that the page also works through an SSH tunnel."""
    headers, writes = Headers(scope=scope), scope["method"] not in ("GET", "HEAD")
    host = headers.get("host", "")
    own = f"http://{host}"
    if host.partition(":")[0] not in (LOOPBACK, "localhost"):
        return _no(403, f"This page answers only at {LOOPBACK} and localhost.")
    foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and scope["path"] != "/"
    if foreign or headers.get("origin", "" if writes else own) != own:
        return _no(403, "Only the review page itself may ask for this.")
    length = headers.get("content-length", "")
    if writes and not (length.isdecimal() and int(length) <= LARGEST_REQUEST):
        return _no(413, f"A request states its length, and has at most {LARGEST_REQUEST:,} bytes.")
    return None


def _no(status: int, message: str) -> JSONResponse:
    return JSONResponse({"error": message}, status)
