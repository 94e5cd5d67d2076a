"""Nested structures that a size, a stride or their own length bounds."""

_OF_A_SIZE = ("size", "sizeField", "adjust", "min", "max")


class Bound:
    """`text` is a number, an expression or `rest`; None if only a length bounds it."""

    def __init__(self, nested, text, settings):
        self.nested, self.text = nested, text
        self.adjust = int(settings.get("adjust", 0))
        self.is_number = bool(text) and text.isdigit()
        least = int(text if self.is_number else settings.get("min", 0))
        self.omits_zeros = settings.get("zeros") == "omitted"
        self.least = least if self.omits_zeros else max(least, nested.least)
        self.most = int(settings.get("max", 1 << 62))
        self.is_fixed = self.is_number and not (nested.varies or nested.length)


def take_bound(given, nested):
    """The bound of a field, if it has one. Its attributes are taken out of `given`."""
    if not nested:
        return None
    if {"count", "countField", "until"} & given.keys():
        text, settings = given.get("stride"), {"min": 1}
    else:
        settings = {name: given.pop(name) for name in _OF_A_SIZE if name in given}
        text = settings.get("size") or settings.get("sizeField")
    settings["zeros"] = given.get("zeros")
    return Bound(nested, text, settings) if text or nested.length else None
