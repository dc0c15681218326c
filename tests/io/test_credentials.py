import json
import traceback

import pytest
from conftest import tiny_config
from s3_server import s3_bucket
from typer.testing import CliRunner

from rl_summ import InputError
from rl_summ.cli.app import app
from rl_summ.cli.evaluate import evaluate
from rl_summ.common.credentials import shareable, without_credentials
from rl_summ.io.sources import open_source
from rl_summ.io.storage import Folder
from rl_summ.store.run_folder import check_resumable, write_run

WHERE = "endpoint_override=127.0.0.1:9000&scheme=http&region=eu-west-1"


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("s3://KEY:SECRET@bucket/x.csv", "s3://bucket/x.csv"),
        ("s3://KEY:7/a+b/c@bucket/me@home.csv", "s3://bucket/me@home.csv"),
        (f"s3://KEY:a%2Fb@bucket/x?{WHERE}&sse_customer_key=SECRET", f"s3://bucket/x?{WHERE}"),
        ("s3://bucket/x?endpoint_override=me:SECRET@host", "s3://bucket/x"),
        ("Cannot open 'abfs://host/x?sv=1&sig=SECRET': gone.", "Cannot open 'abfs://host/x': gone."),
        ("https://TOKEN@host/a and hdfs://me:p@ss@host:8020/b", "https://host/a and hdfs://host:8020/b"),
        ("s3a://KEY:ab/cd@bucket/x.csv", "s3a://bucket/x.csv"),
        ("hdfs://host:8020/me@home.csv", "hdfs://host:8020/me@home.csv"),
        ("mail/me:you@home.txt?", "mail/me:you@home.txt?"),
    ],
)
def test_what_is_shown_of_an_address(given, shown):
    assert without_credentials(given) == str(InputError(given)) == shown


def test_a_run_stores_no_secret_and_resumes_with_new_credentials(tmp_path):
    def config(secret):
        data = {"source": f"s3://KEY:{secret}@bucket/x.csv", "teacher": "t.py:f", "teacher_options.key": "hunter0"}
        return tiny_config(overrides={"data": data, "init_from": f"s3://KEY:{secret}@bucket/run"})

    write_run(Folder.at(tmp_path), config("hunter1"), data="same")
    stored = (tmp_path / "run.json").read_text()
    settings = json.loads(stored)["settings"]
    assert "hunter" not in stored and settings["data"]["source"] == "s3://bucket/x.csv"
    assert list(settings["data"]["teacher_options"]) == ["sha256"] and shareable(settings) == settings
    check_resumable(Folder.at(tmp_path), config("hunter2"), "same")


def test_an_address_with_credentials_is_read_and_they_are_printed_nowhere(tmp_path, capsys):
    with s3_bucket() as uri:
        folder = Folder.at(uri("in").replace("//", "//KEY:hun/ter+2@"))
        folder.write("t.csv", b"text,summary\nIt rained.,Rain.\nIt froze.,\n")
        evaluate(folder.location, as_json=True, predictions=tmp_path / "out.jsonl")
        with pytest.raises(InputError, match="No such file") as missing:
            open_source((folder / "absent.csv").location)
    printed = "".join([*capsys.readouterr(), str(missing.value), str(folder), repr(folder)])
    assert "s3://bucket/in/t.csv:3" in printed
    assert "ter+2" not in printed + (tmp_path / "out.jsonl").read_text()


def test_an_address_that_cannot_be_opened_leaves_no_secret_in_the_traceback():
    address = "s3://KEY:hunter2@bucket/x.csv?region=us-east-1&colour=red"
    with pytest.raises(InputError, match="colour") as caught:
        open_source(address)
    with pytest.raises(InputError, match="Cannot open s3://bucket/my") as unparsed:
        Folder.at(address.replace("x.csv", "my data"))
    assert "hunter2" not in "".join(
        traceback.format_exception(caught.value) + traceback.format_exception(unparsed.value)
    )


@pytest.mark.parametrize("before", [[], ["presets", "hysum"]])
def test_a_usage_error_shows_no_secret(before):
    printed = CliRunner().invoke(app, [*before, "s3://KEY:hunter2@bucket/x.csv"]).output
    assert "s3://bucket/x.csv" in printed and "hunter2" not in printed
