"""The words of the review: roles, kinds of secret, and the verbs of the audit trail."""

from enum import StrEnum


class PanelRole(StrEnum):
    """Each includes those before it."""

    VIEWER = "viewer"
    CURATOR = "curator"
    MANAGER = "manager"


class Secret(StrEnum):
    LINK = "link"
    SESSION = "session"
    TOKEN = "token"


class Verb(StrEnum):
    TAKE = "take"
    ASSIGN = "assign"
    COMMENT = "comment"
    DISMISS = "dismiss"
    SNOOZE = "snooze"
    REOPEN = "reopen"


class MarkVerb(StrEnum):
    """What is done to rows of a lab's list, and not to their variants."""

    MARK = "mark"
    UNMARK = "unmark"


DONE = {
    "take": "took up",
    "assign": "assigned",
    "comment": "commented on",
    "dismiss": "dismissed",
    "snooze": "snoozed",
    "reopen": "reopened",
    "mark": "dealt with",
    "unmark": "took the mark off",
    "edit": "changed",
    "undo": "undid a change to",
    "return": "brought back",
    "merge": "followed a merge to",
}
"""Every verb of the audit trail, as it reads there."""
