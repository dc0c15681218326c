"""Made-up documents whose best summaries are known, in English that the safe cuts can shorten."""

import json
import random

_FIRST = ["Ann", "Bob", "Carl", "Dora", "Emma", "Frank", "Grace", "Henry"]
_LAST = ["Lee", "Hall", "Smith", "Jones", "Brown", "Green", "Clark", "White"]
_KINDS = ["old", "small", "large", "busy", "quiet", "new"]
_THINGS = ["shop", "farm", "hotel", "garage", "school", "cafe", "market", "factory"]


def write_toy_task(path, documents=160):
    """Who "opened" something is wanted whole, who "bought" something without the aside, and the rest not at all."""
    rng, rows = random.Random(0), []

    def name():
        return f"{rng.choice(_FIRST)} {rng.choice(_LAST)}"

    def thing():
        return f"{rng.choice(_KINDS)} {rng.choice(_THINGS)}"

    for _ in range(documents):
        keep = f"{name()}, who runs the {thing()} and the {thing()}, opened a {thing()}."
        buyer, bought = name(), f"bought a {thing()}."
        sentences = [keep, f"{buyer}, who owns several red boats and many wooden canoes, {bought}"]
        sentences += [f"{weather} covered every {place} all night." for weather, place in _WEATHER]
        rng.shuffle(sentences)
        rows.append({"text": " ".join(sentences), "summary": f"{keep}\n{buyer} {bought}"})
    path.write_text("\n".join(map(json.dumps, rows)))
    return rows


_WEATHER = [("Snow", "hill"), ("Fog", "valley"), ("Ice", "road")]
