"""A document that is wrong in any way gets diagnostics, and one that passes gives a module."""

import copy
from random import Random
from xml.etree.ElementTree import fromstring, tostring

import pytest

import recordsmith

from support.agreement import SCALE, assert_balanced
from support.randomized import random_documents, random_windows
from support.reference import Definition

ODD_VALUES = (
    *(
        "",
        " ",
        "0",
        "-1",
        "1",
        "3",
        "65",
        "0x",
        "1.5",
        "1e999",
        "nan",
        "١",
        "²",
        "9" * 30,
        "9" * 5000,
    ),
    *(
        "rest",
        "true",
        "any",
        "(",
        "a.b",
        ".",
        "%",
        "%Y",
        "%Y%Y",
        "utf-7",
        "hex",
        "utf-16",
        "uint0",
        "rstring[0]",
        "0001-01-01",
    ),
)


def mutate(root, donors, random):
    """One change, made of odd values or of pieces of valid documents."""
    parents = {child: parent for parent in root.iter() for child in parent}
    target, donor = random.choice([*parents, root]), random.choice(donors)
    how = random.randrange(8)
    if how == 0 and target is not root:
        parents[target].remove(target)
    elif how == 1:
        homes = [parent for child, parent in parents.items() if child.tag == donor.tag]
        random.choice(homes or [target]).append(copy.deepcopy(donor))
    elif how == 2 and target.attrib:
        del target.attrib[random.choice(list(target.attrib))]
    elif how == 3 and target.attrib:
        target.set(random.choice(list(target.attrib)), random.choice(ODD_VALUES))
    elif target.tag == "value":
        target.text = random.choice(ODD_VALUES)
    elif settings := [
        item for d in donors if d.tag == target.tag for item in d.items()
    ]:
        name = random.choice(sorted({name for name, _ in settings}))
        values = [value for other, value in settings if other == name]
        target.set(name, random.choice(ODD_VALUES if how == 4 else values))


@pytest.mark.parametrize("seed", range(24 * SCALE))
def test_mutated_documents_never_end_in_a_traceback(seed):
    random, originals = Random(seed), random_documents(seed)
    data = b"".join(random_windows(Definition(originals[0]), 1))
    pool = (*originals, *random_documents(2 * seed + 1, rich=True))
    donors = [element for text in pool if text for element in fromstring(text).iter()]
    for _ in range(12):
        roots = [fromstring(text) for text in originals if text]
        for _ in range(random.choice((1, 1, 3))):
            mutate(random.choice([roots[0], *roots]), donors, random)
        document, *rules = map(tostring, roots)
        try:
            module = recordsmith.load(document, mapping=rules[0] if rules else None)
        except recordsmith.DefinitionError as error:
            assert "error[" in str(error)
        else:
            reader = module.read(data, on_drop=lambda drop: None)
            assert len(list(reader)) == reader.metrics.n_tuples_sent_total
            assert_balanced(reader.metrics, len(data))


def test_a_document_cut_anywhere_is_an_error():
    document, _ = random_documents(0)
    for size in range(0, len(document), 7):
        assert [found.level for found in recordsmith.validate(document[:size])] == [
            "error"
        ]
