"""Running the service until it is told to stop."""

import io
import logging
import signal
import socket
import sys
from contextlib import redirect_stdout, suppress

from ray import serve
from ray.exceptions import RayError

from rl_summ import Summarizer
from rl_summ.cluster.connection import connected
from rl_summ.common.console import say
from rl_summ.common.errors import InputError
from rl_summ.io.storage import absolute
from rl_summ.serving.cpus import claim_cpus
from rl_summ.serving.deployments import application
from rl_summ.serving.http.access import Access

_NAME = "rl-summ"


def run_service(
    model: str | None, host: str, port: int, replicas: int, timeout: float, token: str | None, no_token: bool
) -> None:
    access = Access.chosen(token, no_token)
    host, port = _free_address(host, port)
    access.check_address(host)
    Summarizer.load(model)  # Serve would try again and again, and then give a traceback.
    model = None if model in (None, "builtin") else absolute(str(model))
    arguments = {"model": model, "replicas": replicas, "timeout": timeout, "token": access.token, "no_token": no_token}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    result = sys.stdout  # Ray tells of a lost replica on standard output, which is for the address alone.
    with suppress(KeyboardInterrupt), redirect_stdout(sys.stderr), connected():
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Ray's start has set its own.
        claim_cpus(replicas, "--replicas")
        if serve.status().proxies:
            raise InputError("This cluster already runs Ray Serve. Add the service to it with `serve deploy`.")
        say(f"Starting {replicas} replica(s).")
        logging.getLogger("ray.serve").disabled = True
        try:
            try:
                serve.start("HeadOnly", {"host": host, "port": port}, logging_config={"enable_access_log": False})
                front = serve.run(application(arguments), name=_NAME)
            except (RuntimeError, TimeoutError, RayError) as error:
                raise InputError(f"The service did not start: {str(error).strip().splitlines()[-1]}") from error
            with suppress(KeyboardInterrupt):
                print(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}", file=result, flush=True)
                say("Ready: the page is at that address, and the API's docs at /docs. Ctrl-C stops the service.")
                while True:
                    signal.pause()
            say("Finishing the requests in progress. Ctrl-C again drops them.")
            with suppress(RayError, TimeoutError):
                front.finish.remote().result()
                serve.delete(_NAME)  # `shutdown` would end the proxy before it has passed on the last answers.
        finally:
            # Serve's controller ends by killing itself, which Ray reports as a failure before it disconnects.
            sys.stdout = io.StringIO()  # `redirect_stdout` puts the real one back.
            serve.shutdown()


def _free_address(host: str, port: int) -> tuple[str, int]:
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as trial:
            return trial.getsockname()[:2]  # type: ignore[no-any-return]
    except OSError as error:
        cause = str(error.strerror or error).partition(" (while")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port.") from error
