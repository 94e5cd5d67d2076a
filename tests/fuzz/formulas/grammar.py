"""Random expressions: well typed, ill typed, repeated past the limits, and garbled."""

import re

_SLOT = re.compile(r"(?<![\w'])[INBTYA](?![\w'])")
# Each kind's leaves, and then its forms, in which a capital stands for a term of that kind.
# I is an integer, N any number, B a boolean, T text, Y bytes and A anything.
_LEAVES = {
    "I": """a a b b w i i u u tens digits maybe high side day host count twice opt opt mode
        here.y here.z there.y there.z points[1].y items[0] items[-1] len(items) len(points)
        variables.mode 0 1 1 2 3 7 8 63 64 -1 -2 255 0x80 0b11 1_000 2**32 2**62 2**63
        -2**63 0xFFFFFFFFFFFFFFFF 0x7FFFFFFFFFFFFFFF 9007199254740993""",
    "N": """x x f price price total 0.0 -0.0 0.1 1.5 -2.5 3.0 1e308 5e-324 1e999 1e19
        9007199254740992.0 9223372036854775808.0""",
    "B": "flag flag swapped True False true false",
    "T": "name name old text label 'a' '' 'ab' 'é' 'buy' 'A' 'a\\0' '\\'\"\\\\\\n{}'",
    "Y": "magic data b'ab' b'' b'\\xff\\x80'",
    "A": "None here there points items gains variables '10.0.0.1' v",
}
_CHOICES = "K if B else K; K if A else K; K if B else None; None if B else K"
_FORMS = {
    "I": """I + I; I - I; I * I; I // I; I % I; I & I; I | I; I ^ I; I << I; I >> I; -I; +I; ~I;
        I ** 2; I ** 3; 2 ** I; int(N); abs(I); min(I, I); max(I, I, I); len(T); len(Y); B + I;
        items[I]; points[I].y; magic[I]; data[I]; gains[I]; b'abc'[I]""",
    "N": """N + N; N - N; N * N; N / N; -N; N ** 1; N ** 2; N ** 16; float(N); abs(N);
        min(N, N); max(N, N)""",
    "B": """N == N; N != N; N < N; N <= N; N > N; N >= N; I == I; I < I; N <= N <= N;
        N < N != N; N in (N, N); I in (0, 1, 7); I not in [I, I]; N in {N}; B == B; B != B;
        B and B; B or B; B and B or B; not A; not B; A is None; A is not None; T == T; T < T;
        T != T; T >= T; T in (T, T); T <= T <= T; Y == Y; Y > Y; Y in (Y, Y); T == Y;
        side == 'buy'; host != '10.0.0.1'; I & 0x80 == 0; not (A and A); not (A or A)""",
}
LEAVES = {kind: text.split() for kind, text in _LEAVES.items()}
FORMS = {
    kind: [
        form.strip()
        for form in f"{_FORMS.get(kind, 'K')}; {_CHOICES}".replace("K", kind).split(";")
    ]
    for kind in "INBTY"
}
_OUTSIDE = """lambda: A; [A for a in A]; {A: A}; {A}; [A]; (A,); (); (A for a in A); A @ A; A[A:A];
    A[A, A]; A[...]; A[*A]; A(A); A.y; A.real; abs(x=A); min(*A); max(**A); len(); (a := A);
    await A; (yield); (yield from A); f'{A}'; f'{A!r:>{A}}'; t'{A}'; A is A; A in A; A in ();
    A in (*A,); A ** A; *A; ...; 1j; A if A; A ? A : A; A && A; !A; A = A; A <> A; `A`;
    __import__('os'); A # A; import a; print A; A A; None[A]; None.y; len(None); A[None]"""
OUTSIDE = [form.strip() for form in _OUTSIDE.split(";")]
_PIECES = (
    *"()[]{},.:;=!'\"#\\_-~*<&%@$ \t\n\r\0\f\x1b\x7f\x85\xa0\xad",
    *"é٣ａℌ²−“\u0301\u2028\u202e\ufeff\U0001f600",
    *(
        "\\\n",
        "\r\n",
        "'''",
        "# coding: latin-1\n",
        "# type: int",
        " if ",
        " else ",
        "not ",
    ),
    *(
        "0x",
        "0o17",
        "017",
        "1__0",
        "1e",
        "1.e-400",
        "1if ",
        "0_0",
        ".5",
        "5.",
        "1L",
        "0b2",
    ),
    *(
        "9" * 20,
        "9" * 400,
        "9" * 5000,
        "0x" + "f" * 5000,
        "1e" + "9" * 30,
        "." + "3" * 900,
    ),
    *(
        "<<64",
        "<<9999999999",
        ">>-1",
        "**64",
        "**-1",
        "**0",
        "**9**9**9",
        "//0",
        "%0",
        "/0.0",
    ),
    *(
        "\\x",
        "\\xff",
        "\\0",
        "\\777",
        "\\q",
        "\\ud800",
        "\\udc80",
        "\\U00110000",
        "\\N{",
    ),
    *(
        "\\N{DIGIT ONE}",
        "\\u20ac",
        "rb'\\'",
        "u'a'",
        "b'é'",
        "'a' 'b'",
        "'a' b'b'",
        "class",
    ),
)


def expression(random, kind, depth, mistakes=0.0):
    if random.random() < mistakes:
        kind = random.choice("INBTYA")
    elif kind == "A":
        kind = random.choice("IINBBTY")
    elif kind == "N":
        kind = random.choice("NNNIIIIB")
    if kind == "A" or not depth or random.random() < 0.15:
        return random.choice(LEAVES[kind])
    form = random.choice(OUTSIDE if random.random() < mistakes else FORMS[kind])

    def term(slot):
        return expression(random, slot[0], random.randrange(depth), mistakes)

    return f"({_SLOT.sub(term, form)})"


def repeated(random, kind):
    """One form nested in itself, or one operator in a long chain."""
    kind = random.choice("INB") if kind == "A" else kind
    times = random.choice((3, 6, 12, 20, 31, 62, 70, 250, 1100))
    if random.random() < 0.3:
        sign = random.choice(["+", "*", "-", "|", "<", "==", "and", "or", ",", "**"])
        text = f" {sign} ".join(random.choices(LEAVES[kind], k=times))
        return random.choice(["{}", "{}", "min({})", "a in ({})"]).format(text)
    form = random.choice(FORMS[kind])
    slots = [*_SLOT.finditer(form)]
    at = random.choice(slots).start() if slots else 0
    before, after = (
        _SLOT.sub(lambda slot: expression(random, slot[0], random.randrange(2)), it)
        for it in (form[:at], form[at + 1 :])
    )
    return f"({before}" * times + random.choice(LEAVES[kind]) + f"{after})" * times


def garbled(random, text):
    quotes = [at + 1 for at, it in enumerate(text) if it == "'"]
    at = random.choice([random.randrange(len(text) + 1), len(text), *quotes[:2]])
    piece = random.choice(_PIECES) * random.choice((*[1] * 9, 2, 300))
    return text[:at] + piece + text[at + random.choice((0, 0, 1, 2)) :]


def any_text(random, kind, wild):
    """`wild` is the share that is not simply well typed."""
    if random.random() > wild:
        return expression(random, kind, random.randint(1, 4))
    if random.random() < 0.01:
        return repeated(random, kind)
    text = expression(random, kind, random.randrange(4), random.choice((0, 0.3)))
    for _ in range(random.randrange(3)):
        text = garbled(random, text)
    return text
