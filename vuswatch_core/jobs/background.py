"""What the pages and the process that runs `serve`'s jobs tell each other."""

from typing import Literal

from pydantic import BaseModel

from vuswatch_core.store.sql import Connection, Row, one, queries

_SQL = queries(__file__)


class LoadRequest(BaseModel):
    """To fetch ClinVar's newest release. What it leaves out is as the store has it."""

    model: Literal["starter", "default"] | None = None
    source: Literal["vcv", "table"] | None = None
    genes: Literal["panels", "all"] | None = None
    download: bool = True
    """Without it, only the model is chosen."""


def state(connection: Connection) -> Row:
    return one(connection, _SQL["state"])


def start(connection: Connection) -> None:
    """Forget what an earlier process reported. A request that it had not finished stands."""
    connection.execute(_SQL["start"])


def ask(connection: Connection, request: LoadRequest) -> None:
    """It does nothing while another request stands."""
    connection.execute(_SQL["ask"], [request.model_dump_json()])


def end_request(connection: Connection, problem: str | None) -> None:
    connection.execute(_SQL["end_request"], [problem])


def report_step(connection: Connection, step: str | None, share_done: float | None = None) -> None:
    connection.execute(_SQL["report_step"], [step, share_done])


def report_scoring_problem(connection: Connection, problem: str | None) -> None:
    connection.execute(_SQL["report_scoring_problem"], {"problem": problem})
