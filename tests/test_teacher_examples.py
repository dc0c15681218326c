import json
import runpy
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from tiny_models import tiny_seq2seq

EXAMPLES = Path(__file__).parents[1] / "examples"
KEY = "a-secret-key"


def completion(content, finish_reason="stop"):
    return 200, {"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}]}


@pytest.fixture
def endpoint(monkeypatch):
    """A chat endpoint on loopback that gives its `answers` in turn. None is a server that hangs."""
    answers, requests, over = [], [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append((self.path, self.headers["Authorization"], body))
            if (answer := answers.pop(0)) is None:
                over.wait()
                return
            self.send_response(answer[0])
            for header in {"Content-Type": "application/json", **dict(answer[2:])}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(answer[1]).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1/")
        monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("time.sleep", (waits := []).append)
        summarize = runpy.run_path(str(EXAMPLES / "endpoint_teacher.py"))["summarize"]
        yield SimpleNamespace(
            answers=answers, requests=requests, waits=waits, ask=lambda: summarize("Rain fell.", "small")
        )
        over.set()
        server.shutdown()


def test_the_endpoint_is_tried_again_after_a_time_out_and_when_busy(endpoint, monkeypatch):
    monkeypatch.setenv("TEACHER_TIMEOUT", "1")
    endpoint.answers += [None, (429, {}, ("Retry-After", "1.5")), (503, {}), completion("It rained.")]
    assert endpoint.ask() == "It rained."
    assert endpoint.waits[1] == 1.5
    path, authorization, body = endpoint.requests[3]
    assert (path, authorization, body["model"]) == ("/v1/chat/completions", f"Bearer {KEY}", "small")
    assert body["messages"][-1] == {"role": "user", "content": "Rain fell."}


@pytest.mark.parametrize(("status", "tries"), [(401, 1), (200, 1), (400, 2), (500, 15)])
def test_the_endpoints_refusal_is_quoted_without_the_key(endpoint, status, tries):
    endpoint.answers += [(status, {"error": {"message": f"Wrong key: {KEY}"}})] * 20
    with pytest.raises(RuntimeError, match=r"Wrong key: \[key\]"):
        endpoint.ask()
    assert len(endpoint.requests) == tries


@pytest.mark.parametrize(
    ("answers", "summary"),
    [
        ([completion("It rained. Rivers rose 2.5", "length")], "It rained."),
        ([completion("It", "length")], ""),
        ([completion("It rained. Then", "content_filter")], ""),
        ([completion("<think>Hm.\nRain?</think>\n\nIt rained.")], "It rained."),
        ([completion("Hm.</think>It rained.")], "It rained."),
        ([completion(None), completion("It rained.")], "It rained."),
        ([(400, {"error": {"message": "Too long."}}), completion("It opens late.")], ""),
    ],
)
def test_only_a_whole_answer_is_a_reference(endpoint, answers, summary):
    endpoint.answers += answers
    assert (endpoint.ask(), endpoint.answers) == (summary, [])


@pytest.mark.parametrize(
    ("answer", "message"),
    [(completion("<think>Rain fell. So", "length"), "raise data.teacher_options"), (completion(""), "only empty")],
)
def test_an_empty_answer_that_is_not_the_documents_fault_is_an_error(endpoint, answer, message):
    endpoint.answers += [answer] * 3
    with pytest.raises(RuntimeError, match=message):
        endpoint.ask()


@pytest.mark.parametrize(
    ("refused", "kept"),
    [("temperature", {"max_completion_tokens"}), ("max_completion_tokens", {"max_tokens", "temperature"})],
)
def test_a_parameter_that_the_model_refuses_is_not_sent_again(endpoint, refused, kept):
    endpoint.answers += [(400, {"error": {"message": f"Unsupported: '{refused}'"}}), *[completion("It rained.")] * 2]
    assert endpoint.ask() == endpoint.ask() == "It rained."
    assert [body.keys() - {"model", "messages"} for *_, body in endpoint.requests[1:]] == [kept, kept]


def test_there_is_no_default_address(endpoint, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(RuntimeError, match="set OPENAI_BASE_URL"):
        endpoint.ask()


def test_a_transformers_model_is_loaded_once_and_keeps_to_its_length(tmp_path):
    example, model = runpy.run_path(str(EXAMPLES / "transformers_teacher.py")), tiny_seq2seq(tmp_path)
    tokenizer, network = example["_load"](model)
    network.generation_config.suppress_tokens = tokenizer.all_special_ids  # Untrained, it would only pad.
    short, long = (example["summarize"]("the council " * 2000, model, max_tokens=length) for length in ("4", "12"))
    assert short and long.startswith(short) and long != short
