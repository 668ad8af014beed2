"""Figures with sliders that need no kernel: Python computes every frame, Bokeh draws them."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from html import escape
from inspect import signature
from itertools import product
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from bokeh import plotting
from bokeh.core.types import ID
from bokeh.embed import json_item
from bokeh.layouts import column
from bokeh.models import ColumnDataSource
from bokeh.models.annotations.legends import Legend
from bokeh.resources import Resources
from IPython.display import HTML, display
from numpy.typing import ArrayLike

# What each slider has: a label, its values (numbers or words) and the one to start at.
Slider = tuple[str, Sequence[Any], Any]
_LEGEND_ROW = 28  # Pixels.


class Explorer:
    """A figure with named sliders. A function follows the sliders that its arguments name."""

    def __init__(self, **sliders: Slider) -> None:
        self._sliders = sliders
        self._plots: list[Any] = []
        self._layers: dict[str, dict[str, Any]] = {}

    def plot(self, height: int = 300, **options: Any) -> Any:
        """Add a Bokeh figure below the others, and return it."""
        figure = plotting.figure(
            height=height,
            sizing_mode="stretch_width",
            tools="",
            toolbar_location=None,
            **options,
        )
        figure.grid.visible = False
        figure.axis.axis_label_text_font_style = "normal"
        self._plots.append(figure)
        return figure

    def source(self, function: Callable[..., Mapping[str, ArrayLike]]) -> ColumnDataSource:
        """Return a data source that holds the columns which `function` returns."""

        def rounded(columns: Mapping[str, ArrayLike]) -> dict[str, Any]:
            return {
                name: np.round(np.asarray(v, float), 3).tolist() for name, v in columns.items()
            }

        name = f"layer{len(self._layers)}"
        self._layers[name] = self._frames(function, rounded)
        return ColumnDataSource(self._layers[name]["frames"][0], name=name)

    def show(self, readout: Callable[..., str]) -> None:
        """Display the explorer, with the text that `readout` returns under its sliders."""
        for plot in self._plots:
            _put_legend_below(plot)
        name = f"explorer-{uuid4().hex}"
        controls = "".join(_control(key, slider) for key, slider in self._sliders.items())
        state = {
            "item": json_item(
                column(self._plots, sizing_mode="stretch_width"), ID(f"{name}-plot")
            ),
            "values": {key: list(map(_text, s[1])) for key, s in self._sliders.items()},
            "controls": controls,
            "layers": self._layers,
            "readout": self._frames(readout, str),
        }
        library = Resources("inline", components=["bokeh"], log_level="warn").render_js()
        script = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
        data = json.dumps(state, separators=(",", ":")).replace("</", r"<\/")
        grid = "display:grid;gap:0 1em;grid-template-columns:repeat(auto-fit,minmax(28%,1fr))"
        display(
            HTML(
                # Jupyter runs no script in a notebook that it has not run itself.
                f'<div class="explorer" id="{name}"><div id="{name}-plot"><em>Run this '
                f'notebook to get the figure and its sliders.</em></div><div style="{grid}">'
                '</div><p class="readout" aria-live="polite"></p></div>'
                f'{library}<script>{script}\nexplore("{name}", {data});</script>'
            )
        )

    def _frames(
        self, function: Callable[..., Any], convert: Callable[[Any], Any]
    ) -> dict[str, Any]:
        follows = list(signature(function).parameters)
        positions = product(*(self._sliders[name][1] for name in follows))
        return {"follows": follows, "frames": [convert(function(*at)) for at in positions]}


def _control(name: str, slider: Slider) -> str:
    """Return a slider under its label.

    An invisible copy of each possible label shares the visible label's place. That keeps the
    slider from moving when a longer value wraps onto another line.
    """
    label, values, start = slider
    invisible = "".join(
        f'<span style="grid-area:1/1;visibility:hidden">{escape(f"{label} = {_text(value)}")}'
        "</span>"
        for value in values
    )
    return (
        f'<label style="align-self:end"><span style="display:grid">{invisible}'
        f'<span style="grid-area:1/1">{escape(label)} = <span class="value"></span></span>'
        f'</span><input type="range" name="{name}" min="0" max="{len(values) - 1}" '
        f'value="{_position(values, start)}" style="width:100%"></label>'
    )


def _put_legend_below(plot: Any) -> None:
    """Inside the plot, some position of the sliders would put the data under it."""
    for legend in [item for item in plot.center if isinstance(item, Legend)]:
        legend.update(ncols=2, border_line_color=None, location="center", padding=0, spacing=8)
        plot.add_layout(legend, "below")
        plot.height += _LEGEND_ROW * math.ceil(len(legend.items) / 2)


def _position(values: Sequence[Any], start: Any) -> int:
    if isinstance(start, str):
        return list(values).index(start)
    return int(np.abs(np.subtract(values, start)).argmin())


def _text(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:z.3g}"
