"""MLflow's own two servers, on loopback."""

import os
import socket
import sys
from typing import Any
from urllib.parse import quote

from feldpost.errors import FeldpostError, UsageError
from feldpost.tracking.references import Located
from feldpost.tracking.store import Store

LOOPBACK = "127.0.0.1"
LARGEST_REQUEST = 500_000_000


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise FeldpostError(
            f"Port {port} cannot be used ({error.strerror}). Choose another with --port."
        ) from error


def ui_command(store: Store, port: int) -> tuple[list[str], dict[str, str]]:
    """The command line and the environment of MLflow's UI on a project's own store."""
    listen(port).close()
    command = [sys.executable, "-m", "mlflow", "ui", "--backend-store-uri", store.uri, "--workers", "1"]
    command += [
        "--host",
        LOOPBACK,
        "--port",
        str(port),
        "--no-serve-artifacts",
        "--uvicorn-opts",
        "--log-level warning",
    ]
    command += ["--default-artifact-root", (store.folder / "artifacts").as_uri()]
    # Without its job runners the server needs a sixth of the memory.
    switches = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false"}
    return command, {**os.environ, **switches, "PYTHONWARNINGS": "ignore"}


def scoring_app(model: Located) -> object:
    """MLflow's scoring server for one model, answering only to requests that name this machine."""
    from mlflow.pyfunc import load_model, scoring_server
    from starlette.middleware.trustedhost import TrustedHostMiddleware
    from starlette.requests import Request
    from starlette.responses import JSONResponse, Response

    if not (model.folder / "MLmodel").exists():
        raise UsageError(f"{model.folder} is no MLflow model. Serve one from `feldpost model export`.")
    app = scoring_server.init(load_model(str(model.folder)))

    @app.middleware("http")
    async def limit_and_sign(request: Request, answer: Any) -> Response:
        length = request.headers.get("content-length", "")
        if request.method == "POST" and not (length.isdecimal() and int(length) <= LARGEST_REQUEST):
            message = f"A request states its length, and has at most {LARGEST_REQUEST // 10**6} MB."
            return JSONResponse({"error_code": "BAD_REQUEST", "message": message}, 413)
        response = await answer(request)
        response.headers["Feldpost-Model"] = quote(model.name, safe=" :/@")
        return response

    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
    return app
