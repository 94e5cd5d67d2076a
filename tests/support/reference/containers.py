"""Which structures stand in which stream of records."""

from copy import copy


def lineage(structure):
    while structure:
        yield structure
        structure = structure.base


class Streams:
    """`levels` has the definition as each stream sees it, and under None as the input does."""

    def __init__(self, definition):
        self.definition = definition
        names = {it.get("records") for it in definition.root.iter()} - {None}
        self.home = {
            it: next((b.name for b in lineage(it) if b.name in names), None)
            for it in definition.structures.values()
        }
        self.levels = {name: self._level(name) for name in (None, *names)}

    def _level(self, name):
        level = copy(self.definition)
        level.streams, level.is_body = self, name is not None
        level.detectable = [it for it in level.detectable if self.home[it] == name]
        level.sync = [] if name else level.sync
        placed = [] if name else filter(None, (level.first, level.last))
        level.envelope = _envelope(level, [*level.detectable, *placed])
        return level

    def met(self, name):
        """With those that they announce."""
        own = self.levels[name].detectable
        if name is None:
            own = [*own, *filter(None, (self.definition.first, self.definition.last))]
        for expect in [it.expect for it in own if it.expect is not None]:
            if family := expect.get("records"):
                own = [*own, *self.levels[family].detectable]
            else:
                own = [*own, self.definition.structures[expect.get("structure")]]
        return own

    def is_sealed(self, structure):
        """Whether it stands only in bodies that a checksum covers."""
        bodies = {it.body.records for it in self.home if it.body}
        homes = [name for name in bodies if structure in self.met(name)]
        containers = [
            it
            for name in self.levels
            for it in self.met(name)
            if it.body and it.body.records in homes
        ]
        return (
            bool(containers)
            and structure not in self.met(None)
            and all(_covers_body(it) or self.is_sealed(it) for it in containers)
        )


def _covers_body(container):
    at = container.fields.index(container.body)
    before, after = container.fields[:at], container.fields[at + 1 :]
    return any(
        it.checksum is not None and (it.checksum.get("covers") == "after") == is_before
        for fields, is_before in ((before, True), (after, False))
        for it in fields
    )


def _envelope(level, structures):
    """The structure by whose length unknown types are passed over, if there is one."""
    announced = (
        it.expect.get("structure") for it in structures if it.expect is not None
    )
    structures = [*structures, *(level.structures[it] for it in announced if it)]
    owners = {b.length.owner for it in structures for b in lineage(it) if b.length}
    if len(owners) != 1:
        return None
    (owner,) = owners
    varies = any(it.varies and it.name != owner.length.field for it in owner.fields)
    return None if varies or owner in structures else owner
