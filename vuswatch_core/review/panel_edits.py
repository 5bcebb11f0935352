"""Saves a panel together with the work that the change brings."""

from vuswatch_core.jobs import scope
from vuswatch_core.panels import editing
from vuswatch_core.panels.editing import Edit
from vuswatch_core.panels.panel import Panel
from vuswatch_core.store.sql import Connection


def save(connection: Connection, name: str, edit: Edit, *, create: bool = False) -> Panel:
    """Change a panel, or with `create` add one, and queue the scoring of what it now watches."""
    with connection.transaction():
        panel = editing.save(connection, name, edit, create=create)
        scope.refresh(connection)
    return panel
