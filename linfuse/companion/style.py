"""One look for every figure, in the colour-blind-safe palette of Okabe and Ito."""

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from linfuse._checks import Floats

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY = "#CC79A7", "#56B4E9", "#666666"
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY)
# The corners of the triangle that three members' weights are drawn in.
CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])


def use() -> None:
    """Apply the style."""
    mpl.rcParams.update(
        {
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": "medium",
            "figure.constrained_layout.use": True,
            "figure.figsize": (6.6, 3.3),
            "font.size": 11,
            "image.cmap": "cividis",
            "legend.fontsize": 10,
            "legend.frameon": False,
            "lines.linewidth": 2,
            "lines.markersize": 5,
            "svg.hashsalt": "linfuse",
        }
    )


def on_triangle(weights: ArrayLike) -> Floats:
    """Return the x and y of three members' weights."""
    return (np.asarray(weights) @ CORNERS).T


def draw_triangle(ax: Axes) -> None:
    """Draw the simplex of three members, with their names at the corners."""
    ax.fill(*CORNERS.T, fill=False, edgecolor=GREY)
    for member, (x, y) in enumerate(CORNERS, start=1):
        ax.text(x, y + (0.06 if y else -0.08), f"member {member}", ha="center", va="center")
    ax.set(xlim=(-0.17, 1.17), ylim=(-0.14, 0.98), aspect="equal")
    ax.set_axis_off()
