"""`triton` and `triton-health`."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from vuswatch.cli.output import note
from vuswatch_core.model.checkpoint import DEFAULT_MODEL, resolve
from vuswatch_core.model.triton.client import Connection
from vuswatch_core.model.triton.served import Served
from vuswatch_core.model.triton.server import Listen, serve
from vuswatch_core.settings import Settings

TlsName = Annotated[
    str | None, typer.Option(help="With TLS: the name on the server's certificate, if not its address.")
]


def triton(
    model: Annotated[
        list[str] | None,
        typer.Option(help="`starter`, a folder or a hub name; repeat it for several. Default: ClinVar-BERT."),
    ] = None,
    host: Annotated[str, typer.Option(help="Address to listen on.")] = "127.0.0.1",
    grpc_port: Annotated[int, typer.Option(min=1, max=65535)] = 8001,
    metrics_port: Annotated[int, typer.Option(min=0, max=65535, help="Triton's own metrics; 0 for none.")] = 8002,
    take_up: Annotated[
        bool, typer.Option(help="Also load `starter` or a model in the Hugging Face cache, when a worker asks for it.")
    ] = True,
    models_folder: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="Models directly inside it may be taken up too.")
    ] = None,
    tls_name: TlsName = None,
) -> None:
    """Serve models on NVIDIA Triton, and start it again whenever it stops scoring."""
    checkpoints = [resolve(name) for name in model or [DEFAULT_MODEL]]
    served = Served(
        triton_models=tuple((checkpoint.name, checkpoint.revision) for checkpoint in checkpoints),
        triton_take_up=take_up,
        triton_models_folder=models_folder,
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        serve(served, Listen(host=host, grpc_port=grpc_port, metrics_port=metrics_port), tls_name, note)


def triton_health(
    url: Annotated[str | None, typer.Option(help="Default: VUSWATCH_TRITON_URL, or 127.0.0.1:8001.")] = None,
    tls_name: TlsName = None,
) -> None:
    """Run one inference on Triton. Exits 0 only if it scored."""
    fingerprint = Connection(url or Settings().triton_url or "127.0.0.1:8001", tls_name=tls_name).probe()
    print(f"ok {fingerprint}")
