"""Random containers with what a carrier needs: computed stores, tables, drops, `ip`, lines, outer fields."""

from random import Random

from .containers import _ContainerMaker
from .definitions import _text
from .expressions import ExpressionMaker
from .fields import element

_VARIABLES = {
    "gains": {"type": "uint8", "count": 6, "value": 1},
    "level": {"type": "int16", "value": -1},
    "flag": {"type": "boolean", "value": "false"},
    "ratio": {"type": "float64", "value": "0.5"},
    "peer": {"type": "ip", "value": "::1"},
}


def random_actions(seed):
    return _text(_ActionMaker(Random(seed), "plain", False).document())


def _store(variable, **source):
    return element("store", **source, **{"as": variable})


class _ActionMaker(_ContainerMaker):
    def document(self):
        root = super().document()
        root[:0] = [element("variable", name=k, **v) for k, v in _VARIABLES.items()]
        records = [it for it in root if it.find("field[@name='ya']") is not None]
        for it in records:
            self.read_outer(it, records)
        for it in records:
            is_plain = (
                not it.get("name").endswith("0") and it.find(".//*[@records]") is None
            )
            if is_plain and self.chance(0.4):
                action = it.find("action")
                action[:] = [self.drop()]
        return root

    def structure(self, name, tagged=True):
        made = super().structure(name, tagged)
        if made.find("action") is None:
            made.append(element("action", element("submit")))
        terms = ExpressionMaker(self.random, ["ya", "yb"])
        made.extend(
            [
                element("field", name="ya", type="uint8"),
                element("field", name="yb", type="int8"),
                element(
                    "field", name="host", type="ip", size=self.random.choice((4, 16))
                ),
                element(
                    "field", name="gain", type="int64", value="gains[ya % 6] + level"
                ),
            ]
        )
        stores = [
            _store("level", value=f"{terms.integer()} + level // 2"),
            _store("gains", value=f"abs({terms.integer(1)})", index="ya % 7"),
            _store("flag", value=terms.test()),
            _store("ratio", value=terms.real()),
            _store("peer", field="host"),
        ]
        action = made.find("action")
        for it in self.random.sample(stores, self.random.randint(0, 3)):
            action.insert(self.random.randint(0, len(action)), it)
        return made

    def drop(self):
        search = self.maybe("true", chance=0.4)
        return element("drop", reason="unwanted", message="is a test", search=search)

    def contain(self, container, stream):
        super().contain(container, stream)
        body = container.find("field[@records]")
        if self.chance(0.5):
            for name in ("size", "sizeField"):
                body.attrib.pop(name, None)
            body.set("terminator", self.random.choice(("0x0A", "0x0D0A", "0xC0DEC0DE")))

    def read_outer(self, inner, records):
        """A field of the container or the announcer, where there is just one."""
        names = inner.get("name"), inner.get("base")
        owners = [
            it
            for it in records
            for link in (*it.findall("field[@records]"), *it.findall("action/expect"))
            if (link.get("records") or link.get("structure")) in names
        ]
        if len(owners) == 1:
            owner = owners[0].get("name")
            inner.append(element("field", name="via", value=f"{owner}.host"))
            value = f"{owner}.ya * 256 + ya"
            inner.append(element("field", name="both", type="int64", value=value))
