"""Running the service until it is told to stop."""

import io
import ipaddress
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
from rl_summ.serving.deployments import application, chosen_token

_NAME = "rl-summ"


def run_service(model: str | None, host: str, port: int, replicas: int, token: str | None) -> None:
    token = chosen_token(token)
    host, port = _free_address(host, port)
    Summarizer.load(model)  # Serve would try again and again, and then give a traceback.
    model = None if model in (None, "builtin") else absolute(str(model))
    if not token and not ipaddress.ip_address(host).is_loopback:
        say(f"warning: anyone who can reach {host} can use this service. Set RL_SUMM_TOKEN to require a token.")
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
                serve.run(application({"model": model, "replicas": replicas, "token": token}), name=_NAME)
            except (RuntimeError, TimeoutError, RayError) as error:
                raise InputError(f"The service did not start: {str(error).strip().splitlines()[-1]}") from error
            print(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}", file=result, flush=True)
            say("Ready: the page is at that address, and the API's docs at /docs. Ctrl-C stops the service.")
            while True:
                signal.pause()
        finally:
            # Serve's controller ends by killing itself, which Ray reports as a failure before it disconnects.
            sys.stdout = io.StringIO()  # `redirect_stdout` puts the real one back.
            serve.shutdown()  # It lets the requests in progress finish.


def _free_address(host: str, port: int) -> tuple[str, int]:
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as trial:
            return trial.getsockname()[:2]  # type: ignore[no-any-return]
    except OSError as error:
        cause = str(error.strerror or error).partition(" (while")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port.") from error
