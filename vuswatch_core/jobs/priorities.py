"""The order in which jobs run: the lowest number first. The numbers are stored, so changing one needs a migration."""

from enum import IntEnum


class JobPriority(IntEnum):
    """A backfill is a first load, a wider scope or a change of model. An update is any later release."""

    WATCHED_VUS_OF_UPDATE = 0
    WATCHED_VUS_OF_BACKFILL = 10
    OTHER_VUS_OF_UPDATE = 20
    REST_OF_UPDATE = 30
    OTHER_VUS_OF_BACKFILL = 40
    REST_OF_BACKFILL = 50
    NEXT_MODEL = 100
    """Added to one of the above for the model that is about to replace the active one."""
    SENTENCE_EFFECTS = 200
    POOLED_SCORES = 201
    LITERATURE = 202


PRIORITY_PARAMETERS = {priority.name.lower(): priority.value for priority in JobPriority}
"""For SQL, as in `%(next_model)s`."""
