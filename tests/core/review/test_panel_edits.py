import pytest

from tests.support.review import add_panel
from vuswatch_core.errors import StaleError, UserError
from vuswatch_core.panels.editing import Edit
from vuswatch_core.panels.entries import gene
from vuswatch_core.panels.panel import entries, get
from vuswatch_core.review import accounts, decisions, panel_edits
from vuswatch_core.review.terms import PanelRole


def edit(db, panel, change, **options):
    panel_edits.save(db, panel.name, change, actor="ada", **options)
    return decisions.last_action(db, panel.id)


def test_an_edit_is_undone_unless_the_same_part_was_edited_since(db):
    panel = add_panel(db)
    rules = edit(db, panel, Edit(threshold=0.7, organisation="Example Lab", literature=True))
    first, second = (edit(db, panel, Edit(add=[gene(symbol)])) for symbol in ("GENE2", "GENE3"))
    assert edit(db, panel, Edit(add=[gene("GENE3")], threshold=0.7)) == second
    with pytest.raises(UserError, match=f"ada changed the list since, in action {second}"):
        panel_edits.undo(db, panel, "ben", first, manages=True)
    with pytest.raises(StaleError, match="Added 1 row: GENE3"):
        edit(db, panel, Edit([gene("GENE9")]), last_action=first)
    for action in (rules, second, first):
        panel_edits.undo(db, panel, "ben", action, manages=True)
    assert (get(db, "heart"), [row.text for row in entries(db, panel)]) == (panel, ["GENE1"])
    with pytest.raises(StaleError, match="ben undid"):
        edit(db, panel, Edit(threshold=0.7), last_action=second)


def test_only_the_latest_lists_are_kept(db, monkeypatch):
    monkeypatch.setattr(panel_edits, "LISTS_KEPT", 1)
    panel = add_panel(db)
    first, second = (edit(db, panel, Edit([gene(symbol)])) for symbol in ("GENE2", "GENE3"))
    panel_edits.undo(db, panel, "ben", second, manages=True)
    with pytest.raises(UserError, match="lists are kept"):
        panel_edits.undo(db, panel, "ben", first, manages=True)


def test_an_edit_by_command_is_in_the_trail_and_takes_a_manager_to_undo(db, cli):
    panel = add_panel(db)
    accounts.grant(db, accounts.add(db, "cleo"), panel.id, PanelRole.CURATOR)
    cli("panel", "edit", "heart", "--threshold", "0.6")
    (action,) = decisions.trail(db, panel.id)
    assert action["actor"].endswith("(command line)") and action["detail"] == "the threshold from 0.8 to 0.6"
    assert "only a manager" in cli("undo", action["id"], "--panel", "heart", "--user", "cleo", status=2).stderr
    cli("undo", action["id"], "--panel", "heart")
    assert get(db, "heart").threshold == 0.8
