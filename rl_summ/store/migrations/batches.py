"""The steps of a batch's rows."""

from rl_summ.store.migrations import Json


def _row_to_2(row: Json) -> Json:
    return row | {"sentences": row["sentences"] and [{"passage": 0} | each for each in row["sentences"]]}


ROW_STEPS = (_row_to_2,)
