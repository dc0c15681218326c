"""The report's pictures, as SVG in data URIs. A browser runs nothing inside an image."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from rl_summ.common.console import printable
from rl_summ.evaluation.metrics import headline_measures, title_of

_BLUE, _ORANGE, _GREY = "#2563eb", "#d9640a", "#7b8494"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "rl-summ",  # The same run gives the same page.
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9,
    "text.parse_math": False,  # A user's `$` is a dollar sign.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#c9ced6",
    "axes.labelcolor": "#586174",
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceef2",
    "xtick.color": "#586174",
    "ytick.color": "#586174",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}
_LABEL_CHARS = 16
_LOG_AXIS_RATIO = 30


class Chart(NamedTuple):
    title: str
    image: str


class Curve(NamedTuple):
    """Each list has (update, value) pairs."""

    title: str
    training: list[tuple[int, float]]
    validation: list[tuple[int, float]]
    is_share: bool


def curve_chart(curve: Curve) -> Chart:
    def draw(axes: Axes) -> None:
        if curve.training:
            marker = "." if len(curve.training) < 20 else ""
            axes.plot(*zip(*curve.training), color=_BLUE, linewidth=1.2, marker=marker)
        if curve.validation:
            axes.plot(*zip(*curve.validation), color=_ORANGE, linewidth=1.5, marker="o", markersize=4)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        if curve.is_share:
            axes.yaxis.set_major_formatter(PercentFormatter(1))

    return _chart(curve.title, draw, width=3.2, height=1.9, left=0.6)


def interval_charts(systems: Mapping[str, Mapping[str, Any]]) -> list[Chart]:
    """Without the oracle, which would squeeze the others into a corner."""
    shown = {name: figures for name, figures in systems.items() if figures["kind"] != "oracle"}

    def chart(measure: str) -> Chart:
        def draw(axes: Axes) -> None:
            for row, figures in enumerate(shown.values()):
                colour = _ORANGE if figures["kind"] == "model" else _GREY
                axes.plot(figures["intervals"][measure], [row, row], color=colour, linewidth=2)
                axes.plot(figures[measure], row, "o", color=colour)
            axes.set_yticks(range(len(shown)), list(shown))
            axes.set_ylim(len(shown) - 0.5, -0.5)
            axes.xaxis.set_major_locator(MaxNLocator(5))

        return _chart(title_of(measure), draw, width=4.2, height=0.5 + 0.3 * len(shown), left=0.9)

    return [chart(measure) for measure in headline_measures(next(iter(shown.values())))]


def setting_chart(key: str, trials: Sequence[Mapping[str, Any]], best: str | None) -> Chart:
    """Each trial's score against its value of one searched setting."""
    values = [trial["settings"][key] for trial in trials]
    is_numeric = all(type(value) in (int, float) for value in values)
    labels = [] if is_numeric else sorted(set(map(str, values)))
    places = values if is_numeric else [labels.index(str(value)) for value in values]

    def draw(axes: Axes) -> None:
        for place, trial in zip(places, trials):
            colour = _ORANGE if trial["name"] == best else _BLUE
            fill = "full" if trial["status"] == "finished" else "none"
            axes.plot(place, trial["score"], "o", color=colour, fillstyle=fill)  # type: ignore[arg-type]
        axes.yaxis.set_major_locator(MaxNLocator(5))
        if not is_numeric:
            axes.set_xticks(range(len(labels)), [_short(label) for label in labels])
            axes.set_xlim(-0.5, len(labels) - 0.5)
        elif spans_decades(values):
            # Zero, a usual choice for a weight, has no logarithm: the axis is linear up to the next value.
            if 0 in values:
                axes.set_xscale("symlog", linthresh=min(value for value in values if value))
            else:
                axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter(NullFormatter())
        else:
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=all(type(value) is int for value in values)))

    return _chart(key, draw, width=4.2, height=2.3, left=0.6)


def spans_decades(values: Sequence[float]) -> bool:
    positive = [value for value in values if value > 0]
    return bool(positive) and min(values) >= 0 and max(positive) >= _LOG_AXIS_RATIO * min(positive)


def _short(label: str) -> str:
    return printable(label if len(label) <= _LABEL_CHARS else f"…{label[1 - _LABEL_CHARS :]}")


def _chart(title: str, draw: Callable[[Axes], None], *, width: float, height: float, left: float) -> Chart:
    """Sizes are in inches. The margins are fixed, as finding them would draw each chart twice."""
    svg = io.BytesIO()
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser's fonts draw the text.
        figure = Figure(figsize=(width, height))
        figure.subplots_adjust(left=left / width, right=1 - 0.2 / width, bottom=0.27 / height, top=1 - 0.1 / height)
        draw(figure.add_subplot())
        figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None})
    return Chart(title, f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}")
