"""A definition and its mapping, with other names for everything."""

import ast
import re
from keyword import iskeyword
from unicodedata import normalize

from ..reference.definition import parse_xml, select
from .definitions import _text

_KINDS = {
    **dict.fromkeys(("field", "case", "default", "view"), "field"),
    **{it: it for it in ("variable", "structure", "group", "enum", "attribute")},
    "base": "structure",
}
_REFERENCES = {
    **dict.fromkeys(("field", "sizeField", "countField"), "field"),
    **dict.fromkeys(("as", "variable"), "variable"),
    **dict.fromkeys(("structure", "base", "records", "header", "trailer"), "structure"),
    "group": "group",
}
_EXPRESSIONS = ("when", "size", "count", "stride", "valid", "until", "switch", "index")
_SPECIAL = ("rest", "variables", "big", "little", "true", "false")  # in expressions


def _is_plain(name):
    """Whether an expression spells it as it is."""
    is_kept = name == normalize("NFKC", name) and not name.startswith("_")
    return is_kept and name.isidentifier() and not (iskeyword(name) or name in _SPECIAL)


def _expressions(element):
    has_value = element.tag in ("field", "store")
    keys = (*_EXPRESSIONS, "endian", "value") if has_value else _EXPRESSIONS
    return [key for key in keys if key in element.attrib]


class Renaming:
    """`names` gives the new name by kind and old name.

    Fields draw from the pool, or join the names of others. The other kinds take those of fields.
    """

    def __init__(self, document, mapping, pool, random):
        self._random = random
        roots = [parse_xml(it) for it in (document, mapping) if it]
        elements = [it for root in roots for it in root.iter()]
        self._old = {kind: {} for kind in _KINDS.values()}
        for it in elements:
            if it.tag in _KINDS and it.get("name"):
                self._old[_KINDS[it.tag]][it.get("name")] = it
        said = " ".join(it.get(key) for it in elements for key in _expressions(it))
        self._said = set(re.findall(r"\w+", said))
        self._paths = " ".join(value for it in elements for value in it.attrib.values())
        self.names = {kind: {} for kind in self._old}
        self._name_fields(pool)
        for kind in ("variable", "structure", "group", "enum", "attribute"):
            own = self.names[kind]
            for old in self._old[kind]:
                alike = [it.swapcase() for it in own.values()]
                fields = [*self.names["field"].values()]
                self._draw(
                    kind, old, random.choice((fields, fields, alike, pool)), pool
                )
        for it in elements:
            self._rename(it)
        self.document, self.mapping = (*map(_text, roots), None)[:2]

    def _name_fields(self, pool):
        new, structures = self.names["field"], self._old["structure"]
        joined = []
        for old in self._random.sample([*self._old["field"]], len(self._old["field"])):
            self._draw("field", old, self._random.choice((joined, pool)), pool)
            joined[:] = [f"{new[old]}_2", f"{new[old]}_size", new[old].swapcase()]
            for outer in new:
                element = self._old["field"][outer]
                for it in structures.get(element.get("structure"), element):
                    if (inner := it.get("name")) in new and old in (outer, inner):
                        is_taken = (
                            it.tag != "field" or f"{outer}.{inner}" in self._paths
                        )
                        signs = "_" if is_taken else "_."
                        joined[:] = (new[outer] + s + new[inner] for s in signs)

    def _draw(self, kind, old, wanted, pool):
        taken = set(self.names[kind].values())
        if old in self._said and kind != "field":  # what would hide it
            is_order = re.search(rf"if {old} else (big|little)", self._paths)
            if kind == "structure" or is_order:
                taken |= {
                    *self.names["field"].values(),
                    *self.names["variable"].values(),
                }

        def fits(name):
            if kind == "enum":  # no stored text or number may look like it
                return len(name) > 2 and name[0].isalpha()
            return _is_plain(name) or old not in self._said

        for names in wanted, pool, [f"{it}{len(taken)}" for it in pool]:
            if free := [it for it in names if it not in taken and fits(it)]:
                self.names[kind][old] = self._random.choice(free)
                return

    def _rename(self, it):
        names = self.names
        if it.tag == "attribute" and not len(it):
            it.append(it.makeelement("from", {"field": names["field"][it.get("name")]}))
        if it.tag == "value":
            it.text = names["enum"].get(it.text, it.text)
        for key in _expressions(it):
            it.set(key, self._expression(it.get(key), key))
        for key, old in it.items():
            if key == "name":
                it.set(key, names[_KINDS[it.tag]][old])
            elif key == "of" or (it.tag, key) == ("from", "structure"):
                chosen = (
                    names["structure"][s] for s in select(old, names["structure"])
                )
                it.set(key, f"^({'|'.join(map(re.escape, chosen))})$")
            elif kind := _REFERENCES.get(
                key, (it.tag, key) == ("sum", "value") and "field"
            ):
                it.set(key, ".".join(names[kind][part] for part in old.split(".")))

    def _expression(self, text, key):
        tree, names = ast.parse(text, mode="eval"), self.names
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute):
                node.attr = names["field"][node.attr]
            elif isinstance(node, ast.Name) and node.id in names["variable"]:
                prefix = "" if key == "endian" else "variables."
                node.id = prefix + names["variable"][node.id]
            elif isinstance(node, ast.Name):
                node.id = (names["structure"] | names["field"]).get(node.id, node.id)
        return ast.unparse(tree)
