from dataclasses import dataclass

from noisybench.core.errors import UsageError
from noisybench.formats.format import Format
from noisybench.formats.hub import read_table
from noisybench.formats.hub_loading import is_dataset
from noisybench.formats.hub_table import Table
from noisybench.formats.location import Location
from noisybench.formats.source import Source


@dataclass(frozen=True)
class HubFormat(Format):
    """A Hugging Face dataset: a folder from `save_to_disk`, or hf:owner/name."""

    name = "hf"

    def recognises(self, location: Location) -> bool:
        return is_dataset(location.name)

    def read(self, location: Location) -> Source:
        if not self.recognises(location):
            raise UsageError(f"{location.name} is not a folder that `save_to_disk` made")
        return read_table(Table(location.name), location.options)
