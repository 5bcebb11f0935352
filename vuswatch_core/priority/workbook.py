"""Writes the curation workbook of some variants."""

from collections.abc import Sequence
from typing import IO

from vuswatch_core.errors import UserError
from vuswatch_core.evidence.workbook import ABOUT, MOST_VARIANTS, curation_sheets
from vuswatch_core.files.xlsx import write_workbook
from vuswatch_core.priority import status, variants
from vuswatch_core.store.sql import Connection


def write_curation_workbook(connection: Connection, variation_ids: Sequence[int], out: IO[bytes]) -> None:
    chosen = list(dict.fromkeys(variation_ids))
    if len(chosen) > MOST_VARIANTS:
        raise UserError(f"a workbook holds up to {MOST_VARIANTS} variants, and {len(chosen):,} were chosen")
    release = status.provenance(connection)["release_date"]
    sheets = curation_sheets([variants.describe(connection, variation_id) for variation_id in chosen])
    write_workbook(sheets, out, about=[f"From ClinVar's release of {release}.", *ABOUT])
