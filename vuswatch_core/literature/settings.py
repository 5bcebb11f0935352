"""Settings of the search for papers."""

from pathlib import Path

from pydantic import Field, SecretStr

from vuswatch_core.settings import Environment


class LiteratureSettings(Environment):
    europepmc_url: SecretStr = SecretStr("https://www.ebi.ac.uk/europepmc/webservices/rest/")
    literature_model: Path | None = None
    """A classifier from `literature train`, in place of the shipped one."""
    literature_papers: int = Field(default=100, gt=0)
    """The most papers that are read for one variant."""
    literature_top: int = Field(default=25, ge=0)
    """How many variants at the top of each opted-in panel's queue are searched."""
    literature_days: float = Field(default=7, ge=1)
    """How long until a variant is searched again."""
    literature_timeout_seconds: float = Field(default=10, gt=0)
