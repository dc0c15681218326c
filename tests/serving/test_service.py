"""`rl-summ serve` itself, on Ray Serve."""

import json
import re
import select
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from commands import PATIENCE, actors_of, listening, started, until
from documents import SAMPLE
from local_service import has_ended, status_from, upload_begun
from uploads import partly_scanned_pdf
from watching import assert_quiet

from rl_summ import Summarizer
from rl_summ.cluster.ray_compat import psutil
from rl_summ.serving.http.room import REQUESTS_A_REPLICA
from rl_summ.store.model_folder import BUILTIN

pytestmark = pytest.mark.slow

HEADERS = {"Authorization": "Bearer secret"}
LONG = "\n\n".join(row["article"] for row in SAMPLE)
LONG = (LONG * (1 + 1_500_000 // len(LONG)))[:1_500_000]


@pytest.fixture(scope="module")
def service():
    """A model behind a URI is read by the head."""
    with started(
        "serve", "--port", 0, "--timeout", 2 * PATIENCE, "--model", BUILTIN.as_uri(), RL_SUMM_TOKEN="secret"
    ) as process:
        process.url = process.stdout.readline().strip()
        assert process.url.startswith("http://127.0.0.1:"), process.stderr.read()
        yield process


def post(service, **sent):
    return requests.post(f"{service.url}/summarize", headers=HEADERS, timeout=PATIENCE, **sent)


def figure(service, name):
    metrics = requests.get(f"{service.url}/metrics", headers=HEADERS).text
    return float(re.search(rf"^rl_summ_{name} (\S+)", metrics, re.MULTILINE)[1])


def busy_worker(service):
    """The one that has begun a long piece of work."""
    [replica] = actors_of(service, ":Replica")
    before = {each: sum(each.cpu_times()[:2]) for each in replica.children() if each.status() != psutil.STATUS_ZOMBIE}
    return until(lambda: [each for each, used in before.items() if sum(each.cpu_times()[:2]) > used + 0.3])[0]


def has_answer(connections):
    return bool(select.select(connections, [], [], 0)[0])


def test_it_listens_on_loopback_alone_and_wants_its_token(service):
    assert {"127.0.0.1"} <= listening(service) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert requests.post(f"{service.url}/summarize", json={"text": "It rained."}).status_code == 401
    assert requests.get(f"{service.url}/health").json() == {"status": "ok", "replicas": 1}
    assert all(requests.get(service.url + path).ok for path in ("/", "/page.js", "/docs", "/openapi.json"))


def test_requests_that_come_together_share_batches_and_get_their_own_summaries(service):
    asked = [{"text": row["article"], "max_sentences": 1 + at % 3} for at, row in enumerate(SAMPLE[:48])]
    with ThreadPoolExecutor(len(asked)) as clients:
        summaries = list(clients.map(lambda each: post(service, json=each).json()["summary"], asked))
    summarizer = Summarizer.load()
    assert summaries == [summarizer.summarize(**each).text for each in asked]
    assert figure(service, "batch_size_count") < figure(service, "batch_size_sum") == len(asked)


def test_files_and_large_bodies_pass_through_the_proxy(service):
    assert "scan" in post(service, files={"file": ("a.pdf", partly_scanned_pdf())}).json()["warnings"][0]
    assert post(service, json={"text": LONG[:150_000]}).json()["sentences"]
    assert post(service, data=bytes(33_000_000)).status_code == 413


def test_a_slow_request_holds_up_no_other_and_ends_when_its_client_leaves(service):
    body = json.dumps({"text": LONG, "ratio": 0.9}).encode()
    with upload_begun(service.url, len(body), body, "secret") as slow:
        (worker := busy_worker(service)).suspend()
        assert post(service, json={"text": "It rained."}).ok
        assert post(service, files={"file": ("a.txt", "It rained.")}).ok
        assert not has_answer([slow])
    until(lambda: has_ended(worker))
    assert figure(service, "requests_in_progress") == 0


@pytest.fixture(scope="module")
def stalled(service):
    """Two tests share them, so that another runs while their time passes."""
    return [upload_begun(service.url, 1_000, b"{", "secret") for _ in range(300)]


def test_stalled_uploads_hold_up_nothing(service, stalled):
    assert post(service, json={"text": "It rained."}).ok and requests.get(f"{service.url}/health").ok
    assert not has_answer(stalled)


def test_overload_gets_a_503_and_a_killed_replica_loses_no_request(service):
    [replica] = actors_of(service, ":Replica")
    replica.suspend()
    with ThreadPoolExecutor(REQUESTS_A_REPLICA) as clients:
        try:
            waiting = clients.map(lambda _: post(service, json={"text": "It rained."}), range(REQUESTS_A_REPLICA))
            until(lambda: figure(service, "requests_in_progress") == REQUESTS_A_REPLICA)
            assert post(service, json={"text": "It rained."}).status_code == 503
        finally:
            replica.kill()
        until(lambda: requests.get(f"{service.url}/health").status_code == 503)
    assert {response.json().get("summary") for response in waiting} == {"It rained."}
    assert requests.get(f"{service.url}/health").ok


def test_stalled_uploads_are_ended(stalled):
    assert {status_from(each) for each in stalled} == {408}


def test_it_finishes_the_requests_in_progress_and_stops_quietly(service):
    family = psutil.Process(service.pid).children(recursive=True)
    [replica] = actors_of(service, ":Replica")
    body = b'{"text": "It rained."}'
    arriving = upload_begun(service.url, len(body), body[:5], "secret")
    with ThreadPoolExecutor(40) as clients:
        for worker in (workers := replica.children()):
            worker.suspend()
        waiting = clients.map(lambda _: post(service, data=body), range(40))  # Most still wait for a batch.
        until(lambda: figure(service, "requests_in_progress") == 40)
        service.terminate()
        until(lambda: requests.get(f"{service.url}/health").json()["status"] == "stopping")
        refused = post(service, data=body)
        arriving.sendall(body[5:])
        for worker in workers:
            worker.resume()
    assert [response.status_code for response in waiting] + [status_from(arriving)] == [200] * 41
    assert refused.status_code == 503
    printed, said = service.communicate(timeout=PATIENCE)
    assert (service.returncode, printed) == (0, ""), said
    assert_quiet(said)
    assert not [each for each in psutil.wait_procs(family, 60)[1] if each.status() != psutil.STATUS_ZOMBIE]
