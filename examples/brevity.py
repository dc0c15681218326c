"""A reward of your own: a penalty for each word past forty.

rl-summ train demo --out runs/brief rewards.brevity.function=examples/brevity.py:brevity rl.keep=last
"""


def brevity(summary: str, document: str, reference: str) -> float:
    return -max(len(summary.split()) - 40, 0)
