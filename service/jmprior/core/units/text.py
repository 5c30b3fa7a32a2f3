"""One plain form for the many ways to type a unit, and a safe way to quote it back."""

import re
import unicodedata

MAX_LENGTH = 200

_SUPERSCRIPTS = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻]+")
# Upper-casing µ gives the Greek capital mu, which looks like M but still means micro.
_LOOKALIKES = str.maketrans(
    {"μ": "u", "Μ": "U", "×": " x ", "·": "*", "⋅": "*", "−": "-", "–": "-", "∕": "/", "⁄": "/"}
    | {"[": "", "]": "", "{": " ", "}": " ", "_": " "}
)
_SLASH = re.compile(r" ?/ ?|(?:^| )per ", re.IGNORECASE)


def plain(text: str) -> str:
    # Superscripts go first, because NFKC would turn 10⁹ into 109.
    text = unicodedata.normalize("NFKC", _SUPERSCRIPTS.sub(r"^\g<0>", text))
    return _SLASH.sub("/", " ".join(text.translate(_LOOKALIKES).replace("**", "^").split()))


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "…")
