"""Writes a model, run or search of any release in today's formats."""

from collections.abc import Callable

from rl_summ.common.console import say
from rl_summ.common.credentials import without_credentials
from rl_summ.io.outputs import is_lease, output_folder
from rl_summ.io.storage import Folder
from rl_summ.store.checkpoints import filed_stages, read_progress
from rl_summ.store.model_folder import StoredModel, read_model
from rl_summ.store.run_files import RUN_FILE, SEARCH_FILE, read_run, read_search, write_record
from rl_summ.store.stage_keys import keys_of_run

SaveModel = Callable[[StoredModel, Folder], None]

_MODELS = ("pretrained", "model")
_MADE_AGAIN = ("report.html", "loggers")
"""They may hold credentials in forms that cannot be scrubbed."""
_SCRUBBED = ("trials.csv", "error.txt")


def migrate(source: str, out: Folder, save_model: SaveModel) -> None:
    """Leaves the source as it is."""
    folder = Folder.at(source)
    model = None if read_run(folder) or read_search(folder) else read_model(source)
    with output_folder(out, None, [source]):
        if model:
            save_model(model, out)
        else:
            _migrate_folder(folder, out, save_model)


def renew_shared_stages(search: Folder) -> None:
    """Files what a search's trials share under today's keys. The trials' own files are found under any key."""
    trials = [search / "trials" / name for name in (search / "trials").entries()]
    runs = [(trial, keys_of_run(run), filed_stages(trial)) for trial in trials if (run := read_run(trial))]
    shared = search / "shared"
    for stage, key, name in filed_stages(shared):
        owners = [keys[stage] for _, keys, own in runs if stage in keys and (stage, key, name) in own]
        waiting = [trial for trial, _, own in runs if all(each.stage != stage for each in own)]
        if owners and owners[0] != key:
            _move(shared, name, shared, name.replace(key, owners[0]))
        elif name.startswith("checkpoints/") and waiting and _all_alike(trials, stage):
            _move(shared, name, waiting[0], name)  # Its key needs a vocabulary, which only that trial will count.


def _all_alike(trials: list[Folder], stage: str) -> bool:
    return len({keys_of_run(run | {"origin": None}).get(stage) for run in map(read_run, trials) if run}) == 1


def _move(source: Folder, name: str, target: Folder, new_name: str) -> None:
    target.write(new_name, source.read(name))
    source.delete(name)


def _migrate_folder(source: Folder, out: Folder, save_model: SaveModel) -> None:
    run, search = read_run(source), read_search(source)
    folders = [name for name in _MODELS if source.has(f"{name}/config.json")]
    for name in folders:
        save_model(read_model((source / name).location), out / name)
    for name in ["shared", *(f"trials/{trial}" for trial in (source / "trials").entries())] if search else []:
        folders.append(name)
        _migrate_folder(source / name, out / name, save_model)
    stages = {each.name for each in filed_stages(source)}
    for name in source.names():
        is_hidden = any(part.startswith(".") for part in name.split("/")) or is_lease(source, name)
        if is_hidden or name in (RUN_FILE, SEARCH_FILE) or name.startswith(tuple(f"{each}/" for each in folders)):
            continue
        if name.startswith(_MADE_AGAIN):
            say(f"Left out {source / name}, which may hold credentials.")
        elif name in _SCRUBBED:
            out.write(name, without_credentials(source.read(name).decode()).encode())
        elif name in stages:
            _migrate_stage(source, name, out)
        else:
            out.write(name, source.read(name))
    if run:
        write_record(out, RUN_FILE, run)
    if search:
        renew_shared_stages(out)
        write_record(out, SEARCH_FILE, search)


def _migrate_stage(source: Folder, name: str, out: Folder) -> None:
    if progress := read_progress(source, name):
        out.write(name, progress.to_bytes())
    else:
        say(f"Left out {source / name}, which is damaged.")
