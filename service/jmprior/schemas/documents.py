"""An answer that is a file, not JSON."""

from typing import NamedTuple


class Document(NamedTuple):
    content: bytes
    media_type: str
