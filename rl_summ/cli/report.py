"""`rl-summ report`."""

from typing import Annotated

import typer


def report(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="The --out of `train` or `tune`: a folder or URI.")],
    data: Annotated[str | None, typer.Option(metavar="SOURCE", help="Default: the run's data, if it is local.")] = None,
) -> None:
    """Write DIR/report.html: learning curves, scores against the baselines, and sample summaries."""
    from rl_summ.evaluation.report.page import REPORT_FILE, write_report
    from rl_summ.io.storage import Folder

    location = Folder.at(folder)
    write_report(location, data)
    print(location / REPORT_FILE)
