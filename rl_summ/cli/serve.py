"""`rl-summ serve`."""

from typing import Annotated

import typer

from rl_summ.cli.options import ModelOption


def serve(
    model: ModelOption = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets in other machines.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    replicas: Annotated[int, typer.Option(min=1, metavar="N", help="Copies of the model, with one CPU each.")] = 1,
    timeout: Annotated[float, typer.Option(min=1, metavar="SECONDS", help="Give up on a request after this.")] = 120,
    token: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Require this bearer token. Default: RL_SUMM_TOKEN, which `ps` cannot show."),
    ] = None,
    no_token: Annotated[
        bool, typer.Option("--no-token", help="Answer anyone: for use behind a proxy that checks callers.")
    ] = False,
) -> None:
    """Answer POST /summarize over HTTP, with a page at / and the API's docs at /docs."""
    from rl_summ.serving.service import run_service

    run_service(model, host, port, replicas, timeout, token, no_token)
