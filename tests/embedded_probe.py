"""Starts an embedded Ray and prints what it sees as one line of JSON. Run it only where there is no route out.

Given a folder, it first trains there with two learners, then with two runners. Given none, it then waits for a signal.
"""

import json
import os
import signal
import subprocess
import sys

import ray

from rl_summ.cluster.connection import connected
from rl_summ.io.storage import Folder, cache_dir


def places():
    return {"home": os.path.expanduser("~"), "cache": str(cache_dir()), "aws": os.environ.get("AWS_PROFILE")}


def listening():
    lines = subprocess.run(["ss", "-Hltun"], capture_output=True, text=True, check=True).stdout.splitlines()
    return {line.split()[4].rpartition(":")[0] for line in lines}


@ray.remote(num_cpus=0)
class Witness:
    def places(self):
        return places()


def main(out=None):
    with connected():
        addresses = listening()
        if out:
            from conftest import tiny_config

            from rl_summ.training.pipeline import train

            for count in ("learners", "env_runners"):
                config = tiny_config(overrides={f"resources.{count}": 2})
                train(config, Folder.at(out) / count, listener=lambda _: addresses.update(listening()))
        witness = Witness.remote()
        seen = {"listening": sorted(addresses), "driver": places(), "actor": ray.get(witness.places.remote())}
        print(json.dumps(seen), flush=True)
        if not out:
            signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
