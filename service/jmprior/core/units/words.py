"""What one word of a unit means, given that its letter case may have been lost."""

import re

from jmprior.core.units.analytes import Assay
from jmprior.core.units.multiples import Ambiguous, Unreadable
from jmprior.core.units.table import BY_SPELLING, MOLARITIES, Unit

# In exactly this case these are siemens, amperes and watts, not seconds, pascals and weeks.
_FOREIGN = {"mS", "pA", "W"}


def unit_of(word: str, assay: Assay | None, *, has_power: bool = False) -> Unit:
    folded = word.lower()
    if not has_power:  # Only a length is squared or cubed, so MM3 and M2 are safe.
        if word in MOLARITIES:
            return MOLARITIES[word]
        if word == "M":
            raise Ambiguous("M may be meters, mol/L or a million. Send m, mol/L or 10^6.")
        if folded in ("mm", "um", "nm", "pm", "fm") and word != folded:
            raise Ambiguous(f"{word} may be a length or a molarity. Send {folded} or {folded}ol/L.")
    if folded in ("mu", "miu") and word[0] == "M" and assay is not Assay.HORMONE:
        base = folded[1:].upper()
        raise Ambiguous(f"{word} may be milli- or mega-units. Send m{base} or 10^6 {base}.")
    if word in _FOREIGN or folded not in BY_SPELLING:
        raise Unreadable
    return BY_SPELLING[folded]


def folded_label(text: str) -> str:
    """A label in one letter case. Words keep theirs where it may change the meaning (mBq and MBq, g and G)."""
    return re.sub(r"[^\W\d]+", lambda match: _folded_word(match[0]), text)


def _folded_word(word: str) -> str:
    if word == "G" or word in _FOREIGN:
        return word
    try:
        return unit_of(word, None).symbol
    except Ambiguous:
        return word
    except Unreadable:
        may_have_prefix = word[0] in "mMpP" and (len(word) <= 3 or (word[1].isupper() and not word.isupper()))
        return word if may_have_prefix else word.lower()
