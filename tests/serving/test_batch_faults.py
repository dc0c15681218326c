"""Real kills, a really full disk, and S3."""

import json
import re
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import PATIENCE, actors_of, listening, started, until
from s3_server import s3_bucket
from watching import assert_quiet

from rl_summ.io.storage import Folder
from rl_summ.serving.batch.output import Output, Part

pytestmark = pytest.mark.slow

LOOPBACK = {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def rows(count):
    return [{"id": f"row {row}", "text": f"It rained for {row} days."} for row in range(count)]


def assert_each_once(table, count):
    assert table.select(["id", "summary"]).rename_columns(["id", "text"]).to_pylist() == rows(count)


def test_after_a_kill_and_a_lost_worker_each_document_is_there_once(tmp_path):
    source, out, count = tmp_path / "rows.parquet", tmp_path / "out", 10_000
    pq.write_table(pa.Table.from_pylist(rows(count)), source)
    command = ["batch", source, "--out", out, "--workers", 1, "--json"]

    def parts():
        return {path: path.stat().st_mtime_ns for path in out.glob("*.parquet")}

    with started(*command) as job:
        until(lambda: parts() or job.poll())
        assert job.returncode is None, job.stderr.read()
        addresses = listening(job)
        job.kill()
    assert addresses and addresses <= LOOPBACK
    kept = parts()
    assert 0 < len(kept) < 15 and not (out / "_SUCCESS").exists()

    with started(*command) as job:
        until(lambda: len(parts()) > len(kept) or job.poll())
        [worker] = actors_of(job, "_Summarize")
        worker.kill()
        assert len(parts()) < 20
        printed, said = job.communicate(timeout=PATIENCE)
    assert job.returncode == 0, said
    assert json.loads(printed)["found_done"] == 500 * len(kept)
    assert kept.items() <= parts().items()
    assert_each_once(pq.read_table(out), count)
    assert "Documents 10000/10000" in said, said
    assert_quiet(said)


def test_a_full_disk_gets_a_message_and_the_same_command_finishes(tmp_path):
    own_mounts = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if subprocess.run([*own_mounts, f"mount -t tmpfs tmpfs {tmp_path}"], check=False).returncode:
        pytest.skip("needs the right to mount a small disk")
    source, disk = tmp_path / "rows.parquet", tmp_path / "disk"
    pq.write_table(pa.Table.from_pylist(rows(3_000)), source)
    disk.mkdir()
    script = f"""
        mount -t tmpfs -o size=28k tmpfs {disk}; "$@"; echo $?
        mount -o remount,size=9m {disk}; "$@" && cp -r {disk}/out {tmp_path}"""
    command = ["batch", source, "--out", disk / "out", "--workers", 1, "--json"]
    with started(*command, before=[*own_mounts, script, "sh"]) as job:
        printed, said = job.communicate(timeout=PATIENCE)
    status, totals = printed.splitlines()
    assert status == "2" and re.search(r"^error: Cannot write \S+parquet: No space left", said, re.MULTILINE)
    assert "Traceback" not in said
    assert 0 < json.loads(totals)["found_done"] < 3_000
    assert_each_once(pq.read_table(tmp_path / "out"), 3_000)


def test_source_and_output_may_be_on_s3():
    with s3_bucket() as uri:
        source, out = Folder.at(uri("in")), Folder.at(uri("out"))
        source.write("a.jsonl", "\n".join(map(json.dumps, rows(3))).encode())
        source.write("b.txt", b"It snowed.")
        given = [each.location.replace("//", "//KEY:hunter2@") for each in (source, out)]
        with started("batch", given[0], "--out", given[1], "--workers", 1, "--document") as job:
            said = "".join(job.communicate(timeout=PATIENCE))
        assert job.returncode == 0 and "hunter2" not in said + out.read("_batch.json").decode(), said
        table = pq.read_table(out.path, filesystem=out.filesystem)
        job = json.loads(out.read("_batch.json"))["job"]
        lease, part = "writer-0123456789abcdef.json", Part.of("part-00000-000000-0123456789ab.parquet", rows(9), False)
        out.write(lease, b"{}")  # Of a killed command.
        again = Output(out, job, [None] * 3)
        again.add(part)
        again.finish()
        assert out.names() == ["_SUCCESS", "_batch.json", part.name]
    assert_each_once(table.slice(0, 3), 3)
    assert (table["id"][3].as_py(), table["document"][3].as_py()) == ("s3://bucket/in/b.txt", "It snowed.")


def test_more_workers_than_files_is_no_cause_for_a_warning(tmp_path):
    (tmp_path / "a.txt").write_text("It snowed.")
    with started("batch", tmp_path / "a.txt", "--out", tmp_path / "out", "--workers", 2) as job:
        said = job.communicate(timeout=PATIENCE)[1]
    assert job.returncode == 0, said
    assert_quiet(said)
