"""COBOL's editing of numbers, a symbol at a time."""

import re


def symbols_of(field):
    picture = field.get("picture").upper()
    picture = re.sub(r"(.)\((\d+)\)", lambda it: it[1] * int(it[2]), picture)
    return re.findall("CR|DB|.", picture)


def _places(symbols):
    """The symbol that floats, and the indexes of the digits."""
    floating = next((it for it in "$+-" if symbols.count(it) > 1), None)
    places = [at for at, it in enumerate(symbols) if it in ("9", "Z", "*", floating)]
    return floating, places[bool(floating) :]


def measures(field):
    """Its size, digits and decimals, and whether it has a sign."""
    symbols = symbols_of(field)
    places, point = (
        _places(symbols)[1],
        "V" if "V" in symbols else field.get("point", "."),
    )
    whole = symbols.index(point) if point in symbols else len(symbols)
    size = sum(len(it) for it in symbols if it not in "SV")
    signed = bool({"S", "+", "-", "CR", "DB"} & set(symbols))
    return size, len(places), sum(at > whole for at in places), signed


def edit(field, digits, negative, plus=None):
    """Each of the `digits` is shown, even a leading zero. Zero may have none."""
    symbols, point = symbols_of(field), field.get("point", ".")
    floating, places = _places(symbols)
    fill = "*" if "*" in symbols else " "
    if not digits and (field.get("blankWhenZero") == "true" or "9" not in symbols):
        blank = (
            it if (it, fill) == (point, "*") else fill * len(it)
            for it in symbols
            if it not in "SV"
        )
        return "".join(blank)
    marks = {"$": field.get("currency", "$"), "B": " ", "S": "", "V": ""}
    marks |= {"+": plus or "+", "-": plus or " ", "CR": "  ", "DB": "  "}
    if negative:
        marks |= {"+": "-", "-": "-", "CR": "CR", "DB": "DB"}
    placed = dict(zip(reversed(places), reversed(digits)))
    text, state = "", "before"
    for at, symbol in enumerate(symbols):
        if state != "shown" and (at in placed or symbol in ("9", "V", point)):
            text = text[:-1] + marks[floating] if floating else text
            state = "shown"
        elif state == "before" and symbol in ("Z", "*", floating):
            state = "suppressed"
        if state == "suppressed":
            text += fill
        else:
            text += placed.get(at, "0") if at in places else marks.get(symbol, symbol)
    return text


def unedit(field, text):
    """The number that gives this text, or None."""
    _, most, _, signed = measures(field)
    signs = (False, True) if signed else (False,)
    if symbols_of(field)[0] == "S":
        signs = (False,)
        if mark := re.search(r"[{}A-R](?=[^0-9{}A-R]*$)", text):
            minus, digit = divmod("{ABCDEFGHI}JKLMNOPQR".index(mark[0]), 10)
            text, signs = f"{text[: mark.start()]}{digit}{text[mark.end() :]}", (minus,)
    digits = re.sub("[^0-9]", "", text)
    for negative in signs if len(digits) <= most else ():
        if text in (edit(field, digits, negative, plus) for plus in " +"):
            return int(digits or 0) * (-1 if negative else 1)
    return None
