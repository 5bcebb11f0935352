"""Pictures as SVG that stands alone or inside a page. They use attributes, not styles, which the pages forbid."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from markupsafe import Markup

from vuswatch_core.clinvar.hgvs import protein_change
from vuswatch_core.ranking.outlook_reasons import as_percent

BINS = 20
INK, MUTED, GRID, PLAIN = "#1b2733", "#5a6875", "#e4e8ec", "#8aa2b8"
HIGH = {"pathogenic": "#c2402f", "benign": "#1f7a5a"}
CHANGES = {"added": "#2f6fb0", "changed": "#e0a030", "removed": "#7d6b91"}

_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 18, 30, 46
_OUTLOOK_DECADES, _TRACK_HEIGHT = 5, 36
_LOLLIPOP = Markup(
    '<a href="{link}{row[variation_id]}" tabindex="-1"><title>{row[name]}: {figure}</title>'
    '<path d="M{x:.1f} {base:.1f}V{y:.1f}" stroke="{colour}" opacity=".3"/>'
    '<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" fill="{colour}" stroke="#fff"/></a>'
)


def _tag(name: str, content: object = "", **attributes: object) -> Markup:
    pairs = ((key.replace("_", "-"), round(v, 1) if isinstance(v, float) else v) for key, v in attributes.items())
    listed = Markup("").join(Markup(' {}="{}"').format(key, value) for key, value in pairs)
    return Markup("<{0}{1}>{2}</{0}>").format(name, listed, content)


def _text(x: float, y: float, words: object, anchor: str = "middle", fill: str = MUTED, **more: object) -> Markup:
    return _tag("text", words, x=x, y=y, text_anchor=anchor, fill=fill, **more)


def _ticks(highest: float, wanted: int) -> range:
    """Round whole numbers from 0 to at least `highest`."""
    rough = max(highest / wanted, 1)
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return range(0, max(math.ceil(highest / step), 1) * step + 1, step)


def _short(count: int) -> str:
    return f"{count / 1e6:.1f}M" if count >= 1e6 else f"{count / 1e3:.0f}k" if count >= 1e4 else f"{count:,}"


@dataclass(frozen=True)
class _Frame:
    width: int
    height: int
    x_max: float
    y_max: float

    def x(self, value: float) -> float:
        return _LEFT + value / self.x_max * (self.width - _LEFT - _RIGHT)

    def y(self, value: float) -> float:
        return self.height - _BOTTOM - value / self.y_max * (self.height - _BOTTOM - _TOP)

    def axes(self, xs: Mapping[float, str], ys: Mapping[float, str], labels: tuple[str, str]) -> list[Markup]:
        parts = [_text(self.x(at), self.y(0) + 17, words) for at, words in xs.items()]
        for at, words in ys.items():
            colour = GRID if at else MUTED
            parts.append(_tag("line", x1=_LEFT, x2=self.x(self.x_max), y1=self.y(at), y2=self.y(at), stroke=colour))
            parts.append(_text(_LEFT - 8, self.y(at) + 4, words, "end"))
        parts.append(_text(self.x(self.x_max / 2), self.height - 8, labels[0], fill=INK))
        parts.append(_text(-self.y(self.y_max / 2), 14, labels[1], fill=INK, transform="rotate(-90)"))
        return parts

    def bar(self, start: float, end: float, count: int, colour: str, title: str) -> Markup:
        if not count:
            return Markup()
        top = min(self.y(count), self.y(0) - 1.5)
        shape = {"x": self.x(start) + 1, "y": top, "width": self.x(end) - self.x(start) - 2, "height": self.y(0) - top}
        label = _text(self.x((start + end) / 2), top - 4, _short(count), font_size=11)
        return _tag("rect", _tag("title", title), fill=colour, rx=1.5, **shape) + label

    def svg(self, title: str, parts: Iterable[Markup], role: str = "img") -> Markup:
        content = _tag("title", title) + _tag("rect", width="100%", height="100%", fill="#fff") + Markup("").join(parts)
        return _tag(
            "svg",
            content,
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 0 {self.width} {self.height}",
            width=self.width,
            height=self.height,
            role=role,
            font_family="Inter, system-ui, sans-serif",
            font_size=12,
        )


def score_distribution(scores: Iterable[float | None], threshold: float = 0.8, direction: str = "pathogenic") -> str:
    """The histogram of variants' scores, as a whole SVG file. Variants with no score are left out."""
    counts = [0] * BINS
    for score in scores:
        if score is not None:
            counts[min(int(score * BINS), BINS - 1)] += 1
    return str(score_histogram(counts, threshold, direction))


def score_histogram(counts: Sequence[int], threshold: float, direction: str) -> Markup:
    ticks = _ticks(max(counts), 4)
    frame = _Frame(width=680, height=280, x_max=1, y_max=ticks[-1])
    labels = (f"Score: the highest vote in the {direction} direction", "Variants")
    parts = frame.axes({n / 5: f"{n / 5:.1f}" for n in range(6)}, {at: _short(at) for at in ticks}, labels)
    for place, count in enumerate(counts):
        start, end = place / len(counts), (place + 1) / len(counts)
        colour = HIGH[direction] if start >= threshold - 1e-6 else PLAIN
        parts.append(frame.bar(start, end, count, colour, f"{count:,} from {start:.2f} to {end:.2f}"))
    at = frame.x(threshold)
    parts.append(_tag("line", x1=at, x2=at, y1=_TOP - 8, y2=frame.y(0), stroke=INK, stroke_dasharray="4 3"))
    parts.append(_text(at, _TOP - 14, f"high from {threshold:g}", fill=INK))
    return frame.svg(f"Distribution of the scores of {sum(counts):,} variants", parts)


def residue(name: str | None) -> int | None:
    """The first amino acid that the variant's name says it changes."""
    found = protein_change(name or "")
    return found.residue if found else None


def _along_protein(last_residue: int, y_max: float) -> tuple[_Frame, dict[float, str]]:
    """The frame, and the labels of its axis of amino acids."""
    ticks = _ticks(last_residue, 10)
    return _Frame(width=1200, height=300, x_max=ticks[-1], y_max=y_max), {at: f"{at:,}" for at in ticks}


def protein_scores(rows: Iterable[Mapping[str, Any]], threshold: float, direction: str, link: str) -> Markup | None:
    """Scores by amino acid, each linked to `link` + its VariationID. None if no scored variant names one."""
    points = [(row["score"], at, row) for row in rows if row["score"] is not None and (at := residue(row["name"]))]
    if not points:
        return None
    frame, residues = _along_protein(max(at for _, at, _ in points), y_max=1)
    parts = frame.axes(residues, {n / 4: f"{n / 4:.2f}" for n in range(5)}, ("Amino acid", "Score"))
    level = frame.y(threshold)
    parts.append(
        _tag("line", x1=_LEFT, x2=frame.x(frame.x_max), y1=level, y2=level, stroke=INK, stroke_dasharray="4 3")
    )
    parts.append(_text(frame.x(frame.x_max), _TOP - 14, f"dashed line: high from {threshold:g}", "end"))
    for score, at, row in sorted(points, key=lambda entry: entry[0]):
        parts.append(_lollipop(frame, at, score, row, f"{score:.2f}", direction, link))
    return frame.svg(f"Scores of {len(points):,} variants along the protein", parts, "group")


def _lollipop(
    frame: _Frame, at: int, height: float, row: Mapping[str, Any], figure: str, direction: str, link: str
) -> Markup:
    colour, radius = (HIGH[direction], 5.5) if row["labs_high"] else (PLAIN, 4)
    place = {"x": frame.x(at), "y": frame.y(height), "base": frame.y(0)}
    return _LOLLIPOP.format(link=link, figure=figure, colour=colour, radius=radius, row=row, **place)


def protein_outlooks(
    rows: Iterable[Mapping[str, Any]], classified: Mapping[str, Sequence[int]], direction: str, link: str
) -> Markup | None:
    """Outlooks by amino acid, on a log scale, over a track for each kind of `classified` variant."""
    points = [(row["outlook"], at, row) for row in rows if row["outlook"] and (at := residue(row["name"]))]
    if not points:
        return None
    frame, labels = _along_protein(max(chain((at for _, at, _ in points), *classified.values())), _OUTLOOK_DECADES)
    decades = {float(n): as_percent(10 ** (n - _OUTLOOK_DECADES)) for n in range(_OUTLOOK_DECADES + 1)}
    parts = frame.axes(labels, decades, ("Amino acid", "Outlook"))
    for outlook, at, row in sorted(points, key=lambda entry: entry[0]):
        height = max(math.log10(outlook) + _OUTLOOK_DECADES, 0)
        parts.append(_lollipop(frame, at, height, row, as_percent(outlook), direction, link))
    for place, (kind, residues) in enumerate(classified.items()):
        top, colour = frame.height + place * _TRACK_HEIGHT + 14, HIGH["benign" if kind == "B/LB" else "pathogenic"]
        marks = "".join(f"M{x} {top}v14" for x in sorted({round(frame.x(at)) for at in residues}))
        parts.append(_text(_LEFT, top - 4, f"{kind}: {len(residues):,}", "start", INK))
        parts.append(
            _tag("rect", x=_LEFT, y=top, width=frame.x(frame.x_max) - _LEFT, height=14, fill=GRID, opacity=0.5)
        )
        parts.append(_tag("path", d=marks, stroke=colour, stroke_width=2))
    whole = replace(frame, height=frame.height + len(classified) * _TRACK_HEIGHT)
    return whole.svg(f"Outlooks of {len(points):,} variants along the protein", parts, "group")


def release_changes(releases: Sequence[Mapping[str, Any]]) -> Markup:
    """Submissions added, changed and removed by each release, oldest first."""
    ticks = _ticks(max((release[kind] for release in releases for kind in CHANGES), default=0), 4)
    frame = _Frame(width=1200, height=280, x_max=max(len(releases), 4), y_max=ticks[-1])
    dates = {place + 0.5: str(release["release_date"]) for place, release in enumerate(releases)}
    parts = frame.axes(dates, {at: _short(at) for at in ticks}, ("Release", "Submissions"))
    for step, (kind, colour) in enumerate(CHANGES.items()):
        for place, release in enumerate(releases):
            start, count = place + 0.14 + step * 0.24, release[kind]
            none = _text(frame.x(start + 0.12), frame.y(0) - 5, 0, font_size=11)
            parts.append(frame.bar(start, start + 0.24, count, colour, f"{count:,} {kind}") or none)
        left = frame.width - 270 + step * 88
        parts += [_tag("rect", x=left, y=4, width=10, height=10, fill=colour), _text(left + 15, 13, kind, "start")]
    return frame.svg("Submissions that each release added, changed and removed", parts)
