import json
import pickle
import re
import select
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import made_files
import pytest
import requests
import yaml
from commands import until
from documents import SAMPLE
from local_service import LocalReplica, has_ended, serving, status_from, upload_begun
from openapi_spec_validator import validate
from uploads import partly_scanned_pdf

from rl_summ import InputError, Summarizer
from rl_summ.cli.serve import serve
from rl_summ.cli.summarize import summarize
from rl_summ.cluster.ray_compat import psutil
from rl_summ.common.limits import MAX_REQUEST_BYTES
from rl_summ.rewriting.diff import cut_spans
from rl_summ.serving.deployments import application
from rl_summ.serving.http import bodies, room
from rl_summ.serving.http.answering import answer
from rl_summ.serving.http.messages import Answer, HttpRequest, Sentence, Text
from rl_summ.serving.workers import Workers
from rl_summ.store.model_folder import read_model

ARTICLE = SAMPLE[0]["article"]


@pytest.fixture(scope="module")
def replica():
    return LocalReplica(Summarizer.load())


@pytest.fixture(scope="module")
def url(replica):
    with serving(replica) as url:
        yield url


@pytest.fixture
def printed(capsys, monkeypatch, tmp_path):
    """What `summarize --json` prints for a file."""
    monkeypatch.chdir(tmp_path)

    def printed(name, content, **options):
        (tmp_path / name).write_bytes(content)
        summarize([name], as_json=True, **options)
        return capsys.readouterr().out

    return printed


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sentences": 1},
        {"words": 20, "copy_only": True},
        {"ratio": 0.5, "max_sentences": 2},
        {"query": "Who paid?", "max_words": 30},
    ],
)
def test_a_text_is_answered_with_the_line_that_summarize_prints(url, printed, options):
    response = requests.post(f"{url}/summarize", json={"text": ARTICLE, "id": "a.txt", **options})
    assert response.text == printed("a.txt", ARTICLE.encode(), **options)


@pytest.mark.parametrize(
    "name, content, options",
    [
        ("a.pdf", made_files.pdf, {"max_sentences": 1}),
        ("a.docx", made_files.docx, {}),
        ("page", made_files.PAGE.encode, {"format": "html"}),
        ("a.txt", lambda: "The café shut.".encode("cp1252"), {"encoding": "cp1252"}),
        ("a.jsonl", lambda: json.dumps({"text": ARTICLE, "query": "Who paid?"}).encode(), {"sentences": 1}),
        ("a.txt", ARTICLE.encode, {"ratio": 0.4, "copy_only": True, "query": "Who paid?"}),
        ("a.csv", lambda: b"id,note\n1,It rained.\n2,It froze.\n", {"text_column": "note"}),
    ],
)
def test_so_is_an_uploaded_file(url, printed, name, content, options):
    content = content()
    form = {"document": "true", "query": "", **options}
    response = requests.post(f"{url}/summarize", files={"file": (name, content)}, data=form)
    assert response.text == printed(name, content, show_document=True, **options)


def test_passages_get_one_summary_whose_offsets_index_each(url, replica):
    passages = [row["article"] for row in SAMPLE[:3]]
    options = {"query": "How many passengers were on the ferry?", "max_words": 60}
    line = requests.post(f"{url}/summarize", json={"passages": passages, "document": True, **options}).json()
    summary = replica.summarizer.summarize(passages, **options)
    assert (line["summary"], line["relevance"], line["documents"]) == (summary.text, summary.relevance, passages)
    [found] = [each for each in line["sentences"] if "184" in each["text"]]
    assert found["passage"] == 1 and "184 passengers" in passages[1][found["start"] : found["end"]]
    assert requests.post(f"{url}/summarize", json={"passages": []}).json()["sentences"] == []


def test_several_files_get_one_summary_and_keep_their_formats(url):
    files = {"a.md": "The pier fell \\& sank.", "b.txt": "    The mill burned down.", "c.csv": "id,text\n7,It rained."}
    sent = {"files": [("file", each) for each in files.items()], "data": {"sentences": 3, "copy_only": True}}
    line = requests.post(f"{url}/summarize", **sent).json()
    assert line["summary"] == "The pier fell & sank.\nThe mill burned down.\nIt rained."
    assert [line["names"][each["passage"]] for each in line["sentences"]] == ["a.md", "b.txt", "7"]


def test_requests_in_one_batch_keep_their_own_options_and_faults(replica):
    asked = [
        Text(text=ARTICLE, max_sentences=1),
        Text(text="word " * 30_000),
        Text(text=ARTICLE, format="pdf"),
        Text(text=ARTICLE, max_sentences=2),
    ]
    replies = answer(replica.summarizer, [HttpRequest(each) for each in asked])
    assert [reply.status for reply in replies] == [200, 422, 422, 200]
    assert [len(json.loads(replies[at].body)["sentences"]) for at in (0, 3)] == [1, 2]


@pytest.mark.parametrize(
    "sent, status, cause",
    [
        ({"data": "It rained."}, 400, "not valid JSON"),
        ({"data": b'{"text": "caf\xe9"}'}, 400, "not valid JSON"),
        ({"data": "[" * 100_000}, 400, "not valid JSON"),
        ({"json": ["It rained."]}, 422, "not a JSON object"),
        ({"json": {}}, 422, "either `text` or `passages`"),
        ({"json": {"text": "It rained.", "passages": ["It froze."]}}, 422, "either `text` or `passages`"),
        ({"json": {"passages": "It rained."}}, 422, "passages: Input should be a valid list"),
        ({"json": {"passages": ["x" * 3_000_000] * 2}}, 413, "5,000,000 characters"),
        ({"files": [("file", ("a.txt", "It rained.")), ("file", ("b.pdf", "%PDF-1.4"))]}, 422, "b.pdf"),
        ({"json": {"text": 5}}, 422, "text: Input should be a valid string"),
        ({"json": {"text": "It rained.", "length": 1}}, 422, "no option 'length'"),
        ({"json": {"text": "It rained.", "words": True}}, 422, "words"),
        ({"json": {"text": "It rained.", "sentences": 0}}, 422, "at least 1"),
        ({"json": {"text": "It rained.", "sentences": 1, "words": 5}}, 422, "one length"),
        ({"json": {"text": "It rained.", "format": "pdf"}}, 422, "not 'pdf'"),
        ({"json": {"text": "It rained."}, "params": {"words": 5}}, 422, "not in the URL"),
        ({"json": {"text": "x" * 5_000_001}}, 413, "5,000,000 characters"),
        ({"data": bytes(MAX_REQUEST_BYTES + 1)}, 413, "32,000,000 bytes"),
        ({"data": iter([bytes(MAX_REQUEST_BYTES), b"x"])}, 413, "32,000,000 bytes"),
        ({"data": "oops", "headers": {"Content-Type": "multipart/form-data"}}, 400, "boundary"),
        ({"data": "oops", "headers": {"Content-Type": "multipart/form-data; boundary=x"}}, 400, "cannot be read"),
        ({"files": {"upload": ("a.txt", "It rained.")}}, 422, "named `file`"),
        ({"files": [("file", ("a.txt", "It rained."))] * 1_001}, 400, "Too many files"),
        ({"files": {"file": ("a.png", made_files.png())}}, 422, "a.png is not text"),
        ({"files": {"file": ("a.pdf", b"%PDF-1.4")}}, 422, "a.pdf"),
        ({"files": {"file": ("a.csv", "colour,size\nred,1\n")}}, 422, "Name the right one with `text_column`"),
        ({"files": {"file": ("a.csv", "text\n")}}, 422, "no rows"),
        ({"files": {"file": ("a.csv", "text\n" + "It rained.\n" * 1_001)}}, 413, "1,000 rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_gets_a_4xx_with_the_cause(url, sent, status, cause):
    response = requests.post(f"{url}/summarize", **sent)
    assert response.status_code == status and cause in response.json()["detail"]


def test_overload_is_refused_at_once_and_passes(replica, url, monkeypatch):
    def post(_=None):
        return requests.post(f"{url}/summarize", json={"text": "It rained."}, timeout=120)

    monkeypatch.setattr(room, "REQUESTS_A_REPLICA", 3)
    with ThreadPoolExecutor(3) as clients, monkeypatch.context() as stuck:
        stuck.setattr(replica, "is_stuck", True)
        waiting = clients.map(post, range(3))
        until(lambda: "rl_summ_requests_in_progress 3" in requests.get(f"{url}/metrics").text)
        refused = post()
        assert requests.get(f"{url}/health").ok
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    assert [response.status_code for response in (*waiting, post())] == [200] * 4
    assert 'rl_summ_requests_total{status="503"} 1.0' in requests.get(f"{url}/metrics").text


def test_large_requests_leave_room_for_small_ones(url, monkeypatch):
    def status(size):
        return requests.post(f"{url}/summarize", data='{"text": "It rained."}'.ljust(size)).status_code

    monkeypatch.setattr(room, "BYTES_A_REPLICA", 500_000)
    with upload_begun(url, 600_000, bytes(500_000)):
        until(lambda: status(100_001) == 503)
        assert status(100_000) == 200
    until(lambda: status(400_000) == 200)


def test_an_upload_that_only_trickles_is_ended(url, monkeypatch):
    monkeypatch.setattr(bodies, "SILENT_SECONDS", 0.5)
    connection, sent = upload_begun(url, 100), 0
    while not select.select([connection], [], [], 0.2)[0]:
        sent += connection.send(b" ")
    assert status_from(connection) == 408 and sent < 100


@pytest.mark.slow
def test_work_ends_at_its_deadline_and_a_lost_worker_loses_no_request():
    def children():
        return {each for each in psutil.Process().children() if each.status() != psutil.STATUS_ZOMBIE} - others

    others = set(psutil.Process().children())
    workers = Workers(pickle.dumps(read_model(None)), timeout=600)
    with serving(LocalReplica(workers=workers)) as url:
        try:
            assert requests.post(f"{url}/summarize", files={"file": ("a.pdf", made_files.pdf())}).ok
            [reader] = [one for each in children() for one in each.children()]
            for each in (stuck := children()) | {reader}:
                each.suspend()
            workers.timeout = 0.3
            late = requests.post(f"{url}/summarize", json={"text": "It rained."})
            assert late.status_code == 504 and "after 0.3 seconds" in late.json()["detail"]
            until(lambda: len(stuck & children()) == 1 and has_ended(reader))
            workers.timeout = 600
            with ThreadPoolExecutor(1) as client:
                waiting = client.submit(requests.post, f"{url}/summarize", json={"text": "It rained."})
                until(lambda: "rl_summ_requests_in_progress 1" in requests.get(f"{url}/metrics").text)
                (stuck & children()).pop().kill()
            assert waiting.result().json()["summary"] == "It rained."
        finally:
            workers.close()


def test_the_answer_says_what_was_left_out(url):
    response = requests.post(f"{url}/summarize", files={"file": ("a.pdf", partly_scanned_pdf())})
    assert response.json()["sentences"] and "scan" in response.json()["warnings"][0]


@pytest.mark.parametrize("bad", ["word " * 30_000, {"x": 1}], ids=["too long", "no text"])
def test_a_bad_row_costs_only_its_own_summary(url, bad):
    table = "".join(json.dumps({"text": text}) + "\n" for text in ("It rained.", bad, "It froze."))
    response = requests.post(f"{url}/summarize", files={"file": ("a.jsonl", table)})
    lines = [json.loads(line) for line in response.text.splitlines()]
    assert [(line["summary"], "error" in line) for line in lines] == [
        ("It rained.", False),
        ("", True),
        ("It froze.", False),
    ]


ELSEWHERE = {"X-Forwarded-For": "192.0.2.7"}  # The server takes this for the client's address.
BEHIND_A_PROXY = {"Origin": "https://summaries.example", "Sec-Fetch-Site": "same-origin", **ELSEWHERE}


@pytest.mark.parametrize(
    "access, answered, refused",
    [
        (
            {},
            [
                {"Host": "localhost:9000", "Origin": "http://localhost:9000"},
                {"Host": "[::1]:80"},
                {"Host": "a.localhost"},
            ],
            [
                *({"Host": name} for name in ("other.example", "127.0.0.1.example:80", "localhost.example")),
                *({"Origin": name} for name in ("http://other.example", "null", "http://127.0.0.1:1")),
                {"Host": "other.example", "Origin": "http://other.example", "Sec-Fetch-Site": "same-origin"},
                ELSEWHERE,
            ],
        ),
        (
            {"no_token": True},
            [BEHIND_A_PROXY, {"Host": "box:8000", "Origin": "http://box:8000"}],
            [{"Origin": "http://other.example"}, BEHIND_A_PROXY | {"Sec-Fetch-Site": "cross-site"}],
        ),
        ({"token": "secret"}, [BEHIND_A_PROXY | {"Host": "summaries.example", "Authorization": "Bearer secret"}], []),
    ],
)
def test_other_machines_and_other_sites_pages_are_refused(replica, access, answered, refused):
    with serving(replica, **access) as url:
        for headers in answered + refused:
            plain = headers | {"Content-Type": "text/plain"}
            responses = [requests.get(url + path, headers=headers) for path in ("/", "/metrics")]
            responses.append(requests.post(f"{url}/summarize", data='{"text": "It rained."}', headers=plain))
            assert {each.status_code for each in responses} == {403 if headers in refused else 200}, headers


def test_health_tells_whether_a_replica_runs(replica, url, monkeypatch):
    assert requests.get(f"{url}/health").json() == {"status": "ok", "replicas": 1}
    monkeypatch.setattr(replica, "is_running", False)
    assert requests.get(f"{url}/health").status_code == 503


def test_the_token_guards_summaries_and_metrics_alone(replica):
    with serving(replica, token="secret") as url:
        for given, status in [("", 401), ("Bearer wrong", 401), ("Bearer é", 401), ("bearer secret", 200)]:
            headers = {"Authorization": given}
            assert requests.post(f"{url}/summarize", json={"text": "It rained."}, headers=headers).status_code == status
            assert requests.get(f"{url}/metrics", headers=headers).status_code == status
        assert all(requests.get(url + path).ok for path in ("/", "/health", "/docs"))
        described = requests.get(f"{url}/openapi.json").json()
    validate(described)
    assert described["components"]["securitySchemes"]["token"]["scheme"] == "bearer"


def test_the_docs_describe_every_field_and_need_no_other_host(url):
    asked = {"text": made_files.MARKDOWN, "query": "Why?", "marks": True, "document": True, "view": True}
    line = requests.post(f"{url}/summarize", json=asked).json()
    assert (
        Answer(**line).model_fields_set == line.keys() and line["sentences"][0].keys() <= Sentence.model_fields.keys()
    )
    validate(requests.get(f"{url}/openapi.json").json())
    resources = re.findall(r'(?:src|href)="([^"]+)"', requests.get(f"{url}/docs").text)
    assert resources and all(path.startswith("/") and requests.get(url + path).ok for path in resources)


@pytest.mark.parametrize(
    "source, rewrite, cut",
    [
        ("The pier, which is old, fell on Monday.", "The pier fell.", [", which is old,", "on Monday"]),
        ("However, the pier\nfell.", "The pier fell.", ["However,"]),
        ("The pier fell.", "The old pier fell.", []),
    ],
)
def test_cuts_are_places_in_the_source(source, rewrite, cut):
    assert [source[start:end] for start, end in cut_spans(source, rewrite)] == cut


def test_serve_refuses_a_mistake_before_it_starts_ray(url):
    with pytest.raises(InputError, match="Address already in use"):
        serve(port=int(url.rpartition(":")[2]))
    with pytest.raises(InputError, match="must not be empty"):
        serve(port=0, token="")
    with pytest.raises(InputError, match="anyone who can reach"):
        serve(host="0.0.0.0", port=0)
    with pytest.raises(InputError, match="either --no-token or a token"):
        serve(port=0, token="secret", no_token=True)
    for opened in ({"token": "secret"}, {"no_token": True}):  # These get as far as the model.
        with pytest.raises(InputError, match="holds no model"):
            serve(host="0.0.0.0", port=0, model="nowhere", **opened)


def test_the_example_names_the_function_that_released_copies_of_it_name():
    [example] = yaml.safe_load((Path(__file__).parents[2] / "examples/serve.yaml").read_text())["applications"]
    assert example["import_path"] == "rl_summ.serving.deployments:application" and application(example["args"])
    with pytest.raises(InputError, match="true or false"):
        application({"no_token": "false"})
