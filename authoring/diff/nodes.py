"""Compare and spell canonical descriptions, whatever words they use."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ...generator import types
from ...generator.canonical import Node, fingerprint


class Difference(NamedTuple):
    """A part that one side lacks is None there."""

    owners: tuple[Node, ...]  # the named nodes that it lies in, from the outside
    path: tuple[str, ...]  # the parts from the last of these
    old: Any
    new: Any

    @property
    def what(self) -> str:
        if not self.path and None in (self.old, self.new):
            return "is new" if self.old is None else "is gone"
        old, new = (
            "the default" if it is None else spelled(it) for it in (self.old, self.new)
        )
        return f"{' '.join(self.path).replace('_', ' ')}: {old} -> {new}"


def same(old: object, new: object) -> bool:
    """Unlike `==`, it tells 0.0 from -0.0, and takes NaN for NaN."""
    return fingerprint(old) == fingerprint(new)


def part(node: Node | None, name: str, usual: Any = None) -> Any:
    return node.parts.get(name, usual) if node else usual


def without(node: Node, *names: str) -> Node:
    return Node(node.word, {k: v for k, v in node.parts.items() if k not in names})


def by_name(nodes: Iterable[Node]) -> dict[str, Node]:
    return {part(it, "name"): it for it in nodes}


def rewritten(value: Any, change: Callable[[Node], Node]) -> Any:
    """With `change` applied to every node, innermost first."""
    if isinstance(value, Node):
        parts = {name: rewritten(it, change) for name, it in value.parts.items()}
        return change(Node(value.word, parts))
    if isinstance(value, list | tuple):
        return [rewritten(it, change) for it in value]
    return value


def differences(
    old: Any, new: Any, owners: tuple[Node, ...] = (), path: tuple[str, ...] = ()
) -> Iterator[Difference]:
    """At least one, unless the two are the same. Each is as small as can be told."""
    if same(old, new):
        return
    if isinstance(old, Node) and isinstance(new, Node) and old.word == new.word:
        for name in {**old.parts, **new.parts}:
            parts = part(old, name), part(new, name)
            yield from differences(*parts, owners, (*path, name))
    elif (old or new) and _are_named(old or []) and _are_named(new or []):
        before, after = by_name(old or []), by_name(new or [])
        for name, it in {**before, **after}.items():
            yield from differences(before.get(name), after.get(name), (*owners, it))
        were = [name for name in before if name in after]
        are = [name for name in after if name in before]
        if were != are:
            yield Difference(owners, ("order", "of", *path), were, are)
    else:
        yield Difference(owners, path, old, new)


def _are_named(items: object) -> bool:
    return isinstance(items, Sequence) and len(items) == len(
        {part(it, "name") for it in items if isinstance(it, Node)} - {None, ""}
    )


def spelled(value: object) -> str:
    match value:
        case Node(word, parts):
            inner = ", ".join(f"{name} {spelled(it)}" for name, it in parts.items())
            return f"{word}({inner})" if inner else word
        case types.Type():
            return value.spl
        case list() | tuple():
            return f"[{', '.join(map(spelled, value))}]"
        case bytes():
            return f"0x{value.hex()}"
        case str():
            return f'"{value}"'
    return str(value).lower()
