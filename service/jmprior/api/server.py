"""Running the application under uvicorn."""

import gc
import os

import uvicorn
from starlette.types import ASGIApp

from jmprior.api import logs
from jmprior.api.protocol import Connection
from jmprior.api.settings import Settings


def serve(settings: Settings) -> None:
    # The matrices here are tiny. A thread per core in each process would only cost memory and time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    uvicorn.run(
        f"{__name__}:worker_app",
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        root_path=settings.root_path,
        log_config=logs.server_config(settings.log_level),
        access_log=False,
        server_header=False,
        proxy_headers=False,
        http=Connection,
        ws="none",
        # Longer than a proxy keeps an idle connection, so that the proxy is the one to close it.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=int(settings.queue_seconds + settings.timeout_seconds) + 1,
    )


def worker_app() -> ASGIApp:
    # Loading makes almost no garbage, so looking for it would only slow start-up.
    gc.disable()
    # Imported here so that a parent of several workers loads no numerics.
    from jmprior.api.app import create_app
    from jmprior.api.memory import tune_memory

    app = create_app()
    tune_memory()
    gc.enable()
    return app
