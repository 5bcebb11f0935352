"""The evaluation report and an explanation, each as one HTML file that needs nothing else."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from vuswatch_study.validation.bootstrap import Estimate


def figure(value: Estimate | float | None, form: str = ".3f") -> str:
    """A number, with its interval if it has one."""
    estimate = value if isinstance(value, Estimate) else Estimate(value)
    if estimate.value is None:
        return "n/a"
    interval = "" if estimate.low is None else f" ({estimate.low:{form}} to {estimate.high:{form}})"
    return f"{estimate.value:{form}}{interval}"


def _render(template: str, **values: object) -> str:
    environment = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    environment.filters["figure"] = figure
    return environment.get_template(template).render(values)


def report_page(report: Mapping[str, Any]) -> str:
    from vuswatch_study.validation import plots  # it loads matplotlib

    assays, maps = report["functional"], report["embeddings"]
    pictures = {
        "roles": report["roles"]["by_class"] and plots.roles(report["roles"]),
        "functional": assays and assays["submitted"] and plots.functional(assays["submitted"], assays["predicted"]),
        "embeddings": maps and plots.embeddings(maps),
    }
    return _render("report.html", **report, pictures=pictures)


def explanation_page(explanation: Mapping[str, Any]) -> str:
    return _render("explanation.html", **explanation)


def write_file(path: Path, content: str) -> None:
    path.write_text(content, encoding="utf-8", errors="replace")  # a file's name can hold what UTF-8 cannot
