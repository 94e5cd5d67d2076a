"""Random mapping documents."""

from copy import copy

from .fields import element


def random_mapping(maker, definition):
    live = [
        s
        for s in definition.structures.values()
        if s.submits and (s in definition.detectable or s.name in definition.announced)
    ] or [s for s in definition.occurring if s.submits]
    rules = [[]]  # the first attribute is a bare `tag`
    numbers, texts = [], []
    for structure in live:
        for field in structure.fields:
            if (
                field.type == "filler"
                or field.name in ("amount", "length")
                or not maker.chance(0.5)
            ):
                continue
            path = field.name
            if (
                field.nested
                and not field.is_list
                and field.condition is None
                and maker.chance(0.3)
            ):
                path += "." + field.nested.fields[0].name
            selector = maker.random.choice(
                (None, structure.name, f"^({structure.name}|newer)$")
            )
            rules.append([element("from", structure=selector, field=path)])
            if set(field.element.attrib) <= {
                "name",
                "type",
                "endian",
                "size",
            } and not len(field.element):
                rule = element("from", structure=structure.name, field=path)
                if field.type == "rstring":
                    texts.append(rule)
                elif "float" in field.type or (field.is_binary and field.bits <= 64):
                    numbers.append(rule)
    if texts:
        rules.append(
            list({r.get("structure"): r for r in (*numbers, texts[0])}.values())
        )
        rules.append([copy(texts[0]), element("from", record="structure")])
    ours = [{"variable": name} for name in definition.variables]
    ours += [{"record": fact} for fact in ("structure", "number", "offset")]
    ours += [
        {"constant": "x\\y"},
        {"constant": "-7", "type": "int16"},
        {"constant": "00ff", "type": "blob"},
    ]
    for settings in ours:
        if maker.chance(0.4):
            rules.append(
                [
                    element(
                        "from",
                        structure=maker.maybe(*(s.name for s in live)),
                        **settings,
                    )
                ]
            )
    return element(
        "mapping",
        *(
            element(
                "attribute",
                *rule,
                name=f"a{n}" if n else "tag",
                nullable=maker.maybe("true"),
            )
            for n, rule in enumerate(rules)
        ),
    )
