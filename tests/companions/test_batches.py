from itertools import product

import recordsmith

PAIR = b"""<structures><structure name="r">
  <field name="n" type="uint8"/><field name="text" type="rstring" size="4"/>
</structure></structures>"""


def test_only_text_that_is_no_utf8_is_escaped():
    companion = recordsmith.load_arrow(PAIR)
    leads = b"a\x80\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5"
    texts = map(bytes, product(leads, b"a\x8f\x90\x9f\xa0\xbf", b"a\x80", b"a\xbf"))
    # The last two are one character together.
    for values in *([it] for it in texts), [b"abc\xc3", b"\xa9abc"]:
        data = b"".join(b"\1" + it for it in values)
        for before in 0, 40:
            table = companion.read(b"\1\xc3\xa9ab" * before + data).read_all()
            table.validate(full=True)
            expected = [it.decode("utf-8", "backslashreplace") for it in values]
            assert table["text"].to_pylist() == ["éab"] * before + expected


def test_a_later_feed_leaves_earlier_batches_alone():
    parser = recordsmith.load_arrow(PAIR).Parser()
    fed = [parser.feed(bytes([n]) + b"%04d" % n) for n in range(3)]
    assert [batch.to_pylist() for ((_, batch),) in fed] == [
        [{"n": n, "text": f"{n:04}"}] for n in range(3)
    ]
