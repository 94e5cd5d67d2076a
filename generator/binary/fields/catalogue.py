"""Every field type, by its name in a document."""

from . import addresses, digits, edited, endings, floats, integers, ip, text, times
from .storage import Spelling, Storage

FIELD_TYPES: dict[str, tuple[type[Storage], Spelling]] = {
    spelling.name: (storage, spelling)
    for family in (
        integers,
        floats,
        text,
        digits,
        edited,
        times,
        addresses,
        ip,
        endings,
    )
    for storage in family.TYPES
    for spelling in storage.spellings()
}
