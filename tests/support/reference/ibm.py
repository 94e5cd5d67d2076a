"""IBM hexadecimal floats, in exact fractions."""

from fractions import Fraction


def ibm_value(word, size):
    first, fraction = divmod(word, 256 ** (size - 1))
    value = float(
        Fraction(fraction, 256 ** (size - 1)) * Fraction(16) ** (first % 128 - 64)
    )
    return -value if first >= 128 else value


def ibm_word(value, size):
    """The nearest, with the lowest power that can hold it."""
    for power in range(128):
        fraction = round(
            abs(Fraction(value)) / Fraction(16) ** (power - 64) * 256 ** (size - 1)
        )
        if fraction < 256 ** (size - 1):
            return (power + (128 if value < 0 else 0)) * 256 ** (size - 1) + fraction
    raise OverflowError
