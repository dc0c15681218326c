"""A run's folder: its settings and its log."""

import json
import struct
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from rl_summ.common.console import say
from rl_summ.common.credentials import shareable
from rl_summ.common.errors import InputError
from rl_summ.config.loading import Begun, flatten
from rl_summ.config.schema import Config
from rl_summ.io.outputs import output_folder
from rl_summ.io.sources import Source
from rl_summ.io.storage import Folder
from rl_summ.store.checkpoints import Checkpoints, Progress, Record
from rl_summ.store.migrations.records import replaced_settings
from rl_summ.store.migrations.resuming import reads_the_same_files
from rl_summ.store.run_files import LOG_FILE, RUN_FILE, SEARCH_FILE, read_run, read_search, write_record
from rl_summ.store.stage_keys import keys_of_run

_EVENTS = "events.out.tfevents."
# These say where things are and how fast they run, and may differ when a run resumes.
_FREE_TO_CHANGE = ("resources.", "data.source", "data.teacher", "init_from")


def begun_in(folder: Folder) -> Begun | None:
    """What the folder's run or search began with, so that its command keeps its meaning."""
    if not (record := read_run(folder) or read_search(folder)):
        return None
    settings = record.get("common_settings", record["settings"])
    return Begun(settings, record["commands"], replaced_settings(record, settings))


def claimed(folder: Folder, record: str, config: Config, is_trial: bool = False) -> AbstractContextManager[None]:
    """The folder of a run or a search, by its `record`. A teacher's references come first, as may a trial's notes."""
    written_first = {"references.json", *(["error.txt", "loggers"] if is_trial else [])}
    return output_folder(folder, record, [config.data.source], written_first)


def renew_fingerprint(folder: Folder, source: Source) -> None:
    """Of a run or search whose files are the same, but are read better than they were."""
    for name, record in ((RUN_FILE, read_run(folder)), (SEARCH_FILE, read_search(folder))):
        if record and record["data"] != source.fingerprint and reads_the_same_files(record, source):
            say(f"This release reads other rows from {source.name} than {folder} began on, and goes on with those.")
            write_record(folder, name, record | {"data": source.fingerprint})


def check_resumable(folder: Folder, config: Config, fingerprint: str) -> None:
    """Refuses a run with other settings or data."""
    if (run := read_run(folder)) and (changes := changed_settings(run["settings"], run["data"], config, fingerprint)):
        raise InputError(
            f"{folder} holds another run: {'; '.join(changes)}. Choose another --out, with init_from to build on it."
        )


def check_same_rewards(folder: Folder, reward_code: Mapping[str, str]) -> None:
    """The rewards' files may move, so their content is compared. What an edited one has shaped is deleted."""
    if (run := read_run(folder)) is None:
        return
    if edited := [name for name, code in reward_code.items() if run["reward_code"][name] != code]:
        if folder.has("model"):
            raise InputError(f"{folder} holds a model of another rewards.{edited[0]}. Choose another --out.")
        say(f"The code of rewards.{edited[0]} has changed, so RL starts again.")
        shaped = ["checkpoints/rl-", "stages/rl-", "tensorboard/"]
        if not run["settings"]["data"]["summaries"]:  # The rewards made the manager's labels too.
            shaped += ["checkpoints/manager-", "stages/manager-", "pretrained/"]
        for name in folder.names():
            if name.startswith(tuple(shaped)):
                folder.delete(name)


def lent_result(donor: Folder, stage: str, key: str) -> Progress | None:
    """The stage as another run has finished it, if all that shapes it is the same."""
    run = read_run(donor)
    return Checkpoints.of_run(donor, stage, key).result() if run and keys_of_run(run)[stage] == key else None


def changed_settings(saved: dict[str, Any], saved_fingerprint: str, config: Config, fingerprint: str) -> list[str]:
    """Names each difference that would change a result."""
    before, now = (dict(flatten(shareable(each.model_dump()))) for each in (Config(**saved), config))
    changes = [
        f"{key} was {before.get(key)!r} and is now {now.get(key)!r}"
        for key in sorted(before.keys() | now.keys())
        if before.get(key) != now.get(key) and not key.startswith(_FREE_TO_CHANGE) and not key.endswith(".function")
    ]
    if saved_fingerprint != fingerprint and not any(change.startswith("data.") for change in changes):
        teacher = ", or its teacher," if config.data.teacher or before["data.teacher"] else ""
        changes.append(f"the data in {config.data.source or 'the sample'}{teacher} is not what it was")
    return changes


def write_run(folder: Folder, config: Config, **about: Any) -> None:
    """What `about` does not name stays as it was."""
    write_record(
        folder, RUN_FILE, {"commands": {}, **(read_run(folder) or {}), "settings": config.model_dump(), **about}
    )


def write_log(folder: Folder, records: Sequence[Record]) -> None:
    """Rewritten whole: an object store cannot append, and a resumed run must drop what followed its checkpoint."""
    folder.write(LOG_FILE, "".join(json.dumps(record) + "\n" for record in records).encode())
    # TensorBoard follows new files, not replaced ones. Each is named by the number of records up to its end.
    events = folder / "tensorboard"
    written = max((int(name.removeprefix(_EVENTS)) for name in events.names() if name.startswith(_EVENTS)), default=0)
    if len(records) > written:
        events.write(f"{_EVENTS}{len(records):010d}", _tensorboard_events(records[written:]))


def _tensorboard_events(records: Sequence[Record]) -> bytes:
    """Made in memory: tensorboardX's own writer waits for ever when a full disk has ended its thread."""
    from tensorboardX.proto.event_pb2 import Event
    from tensorboardX.record_writer import masked_crc32c

    events = [Event(wall_time=time.time(), file_version="brain.Event:2")]
    for record in records:
        events.append(Event(wall_time=time.time(), step=int(record["update"])))
        for name, value in record.items():
            if name not in ("stage", "update"):
                events[-1].summary.value.add(tag=f"{record['stage']}/{name}", simple_value=value)
    messages = (event.SerializeToString() for event in events)
    parts = (part for message in messages for part in (struct.pack("<Q", len(message)), message))
    return b"".join(part + struct.pack("<I", masked_crc32c(part)) for part in parts)
