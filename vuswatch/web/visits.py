"""What a page's route is given: the request, with its connection, its user and the panel that it is about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query, Request, Response

from vuswatch.web import access, forms, rendering
from vuswatch_core.panels.panel import Panel, panel_path
from vuswatch_core.priority.listing import Page
from vuswatch_core.review.accounts import Account
from vuswatch_core.review.terms import PanelRole
from vuswatch_core.store.sql import Connection

PAGE_ROWS = 50
PageNumber = Annotated[int, Query(alias="page", ge=1, le=10**6)]
_Item = TypeVar("_Item")
_Panel = TypeVar("_Panel", bound=Panel | None, covariant=True)


@dataclass(frozen=True, kw_only=True)
class Visit(Generic[_Panel]):
    request: Request
    db: Connection
    user: Account
    panel: _Panel

    @property
    def base(self) -> str:
        """What the addresses of the panel's pages begin with."""
        return panel_path(self.panel.name) if isinstance(self.panel, Panel) else ""

    def page(self, template: str, **values: object) -> Response:
        return rendering.page(self.request, template, values, db=self.db, panel=self.panel)

    def go_to(self, address: str, **told: object) -> Response:
        return forms.lead_to(self.request, address, told)


def _visit_as(role: PanelRole) -> Callable[..., Visit[Panel | None]]:
    def visit(request: Request, db: access.Db, user: access.User) -> Visit[Panel | None]:
        name = request.path_params.get("panel")
        panel = None if name is None else access.allowed_panel(request, db, user, name, role)
        return Visit(request=request, db=db, user=user, panel=panel)

    return visit


AnyVisit = Annotated[Visit[Panel | None], Depends(_visit_as(PanelRole.VIEWER))]
"""Its panel is None unless the address has a `{panel}`, as it must for the other three."""
Viewing = Annotated[Visit[Panel], Depends(_visit_as(PanelRole.VIEWER))]
Curating = Annotated[Visit[Panel], Depends(_visit_as(PanelRole.CURATOR))]
Managing = Annotated[Visit[Panel], Depends(_visit_as(PanelRole.MANAGER))]


def page_of(rows: Sequence[_Item], number: int) -> Page[_Item]:
    end = number * PAGE_ROWS
    return Page(rows=rows[end - PAGE_ROWS : end], more=len(rows) > end, total=len(rows))
