"""The report's figures, as SVG in data addresses: an image can run nothing, whatever a lab is called."""

import base64
import io
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vuswatch_core.files.export import printable
from vuswatch_core.text.prepared import Role
from vuswatch_study.training.labelled import LABELS

Rows = Sequence[Mapping[str, Any]]

MOST_GENES = 5
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7")
_GREY = "#B4B4B4"
_CLASS_COLOURS = dict(zip(LABELS, ("#D55E00", "#777777", "#0072B2"), strict=True))
_ROLE_COLOURS = {Role.EVIDENCE: "#0072B2", Role.DESCRIPTION: _GREY, Role.CONCLUSION: "#E69F00"}
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "svg.hashsalt": "vuswatch",
}


def _address(figure: Figure) -> str:
    out = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # About glyphs that the font lacks.
        figure.savefig(out, format="svg", dpi=150, metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(out.getvalue()).decode()


def _short(name: str, most: int = 40) -> str:
    name = printable(name)
    return name if len(name) <= most else name[: most - 1] + "…"


@rc_context(_STYLE)
def roles(shares: Mapping[str, Rows]) -> str:
    shown = {title: shares[key] for key, title in (("by_class", "Class"), ("by_year", "Year evaluated")) if shares[key]}
    figure = Figure((10, 3.2))
    panels = figure.subplots(1, len(shown), squeeze=False, width_ratios=[len(rows) for rows in shown.values()])[0]
    for axes, (title, rows) in zip(panels, shown.items(), strict=True):
        names, bottom = [f"{row['group']}\nn={row['sentences']:,}" for row in rows], np.zeros(len(rows))
        for role, colour in _ROLE_COLOURS.items():
            heights = [row[role] for row in rows]
            axes.bar(names, heights, bottom=bottom, color=colour, label=role)
            bottom += heights
        axes.set(xlabel=title, ylim=(0, 1))
    panels[0].set_ylabel("Share of sentences")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return _address(figure)


@rc_context(_STYLE)
def functional(submitted: Rows, predicted: Mapping[str, Rows]) -> str:
    counted = next(iter(predicted.values())) or submitted
    genes = [gene for gene, _ in Counter(point["gene"] for point in counted).most_common(MOST_GENES)]
    lines = {
        "As submitted": submitted,
        **{f"VUS by {_short(PurePath(name).name, 28)}": rows for name, rows in predicted.items()},
    }
    figure = Figure((10, 2 * len(lines)))
    grid = figure.subplots(len(lines), len(genes), squeeze=False, sharey=True)
    for panels, (title, points) in zip(grid, lines.items(), strict=True):
        for axes, gene in zip(panels, genes, strict=True):
            _boxes(axes, [point for point in points if point["gene"] == gene])
            axes.set_title(f"{_short(gene)}\n{title}")
    figure.supylabel("Percentile of damage in the assays", fontsize=9)
    return _address(figure)


def _boxes(axes: Axes, points: Rows) -> None:
    jitter, names = np.random.default_rng(0), []
    for place, label in enumerate(reversed(LABELS)):
        values = [100 * point["damage"] for point in points if point["label"] == label]
        names.append(f"{label}\nn={len(values)}")
        if values:
            across = place + jitter.uniform(-0.2, 0.2, len(values))
            axes.scatter(across, values, 7, _CLASS_COLOURS[label], alpha=0.6, linewidths=0, rasterized=True)
            axes.boxplot(values, positions=[place], widths=0.6, showfliers=False, medianprops={"color": "black"})
    axes.set_xticks(range(len(names)), names)
    axes.set(xlim=(-0.5, 2.5), ylim=(-3, 103))


@rc_context(_STYLE)
def embeddings(maps: Rows) -> str:
    labs = Counter(point["lab"] for point in maps[0]["points"] if point["lab"])
    by_lab = {None: _GREY, **dict(zip((lab for lab, _ in labs.most_common()), _COLOURS, strict=False))}
    figure = Figure((10, 7))
    grid = figure.subplots(2, len(maps), squeeze=False)
    for panels, (key, colours) in zip(grid, (("lab", by_lab), ("label", _CLASS_COLOURS)), strict=True):
        for axes, found in zip(panels, maps, strict=True):
            for name, colour in colours.items():
                x, y = ([point[axis] for point in found["points"] if point[key] == name] for axis in "xy")
                axes.scatter(x, y, 8, colour, linewidths=0, label=_short(name or "Others", 30), rasterized=True)
            axes.set(title=_short(PurePath(found["model"]).name), xticks=[], yticks=[])
        panels[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5), markerscale=2)
    return _address(figure)
