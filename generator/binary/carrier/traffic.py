"""Which datagrams a carrier takes: the words after `pcap`, which are some of tcpdump's."""

from __future__ import annotations

import re
from ipaddress import ip_address, ip_network

from ...diagnostics import suggest
from ...frozen import frozen
from ..literals import Problem

Span = tuple[int, int]  # both ends are included

_SIDES = {"src": ("source",), "dst": ("destination",), "": ("source", "destination")}
_TERM = re.compile(r"(?:and )?(?:udp )?(?:(src|dst) )?(host|net|portrange|port) (\S+) ")
_HELP = "write `pcap port 2055`, or `pcap src net 10.0.0.0/8 dst port 5000-5009,6000`"


@frozen
class Term:
    """One of the `sides` lies in one of the `spans`."""

    sides: tuple[str, ...]
    spans: tuple[Span, ...]
    versions: tuple[int, ...] = ()  # of IP, for each span of addresses

    def of_version(self, version: int) -> list[Span]:
        return [it for it, own in zip(self.spans, self.versions) if own == version]


@frozen
class Traffic:
    """All its terms must hold."""

    text: str
    addresses: tuple[Term, ...]
    ports: tuple[Term, ...]

    def port_test(self) -> str:
        """An expression over the fields `source_port` and `destination_port`."""
        return " and ".join(
            _any([f"{side}_port" for side in it.sides], list(it.spans))
            for it in self.ports
        )

    def address_test(self, version: int) -> str:
        """An expression over the fields `source` and `destination`."""
        size = 4 if version == 4 else 16

        def spans(term: Term) -> list[tuple[object, object]]:
            return [
                (low.to_bytes(size, "big"), high.to_bytes(size, "big"))
                for low, high in term.of_version(version)
            ]

        return " and ".join(_any(list(it.sides), spans(it)) for it in self.addresses)

    def example(self) -> tuple[bytes, int, bytes, int] | None:
        """A source and a destination, each with its port, that it takes."""
        ports = _pair([(it.sides, list(it.spans)) for it in self.ports], 49152, 49153)
        # These networks are set aside for examples.
        for usual in ip_address("192.0.2.1"), ip_address("2001:db8::1"):
            terms = [(it.sides, it.of_version(usual.version)) for it in self.addresses]
            if ports and (hosts := _pair(terms, int(usual), int(usual) + 1)):
                size = len(usual.packed)
                source, destination = (it.to_bytes(size, "big") for it in hosts)
                return source, ports[0], destination, ports[1]
        return None


def _any(names: list[str], spans: list[tuple[object, object]]) -> str:
    tests = [
        f"{name} == {low!r}" if low == high else f"{low!r} <= {name} <= {high!r}"
        for name in names
        for low, high in spans
    ]
    return f"({' or '.join(tests) or 'False'})"


def _pair(
    terms: list[tuple[tuple[str, ...], list[Span]]], source: int, destination: int
) -> tuple[int, int] | None:
    """Values for both sides that meet all terms; those given, where they do."""
    lows = [low for _, spans in terms for low, _ in spans]
    for one in (source, *lows):
        for other in (destination, *lows):
            values = {"source": one, "destination": other}
            if all(
                any(
                    low <= values[side] <= high for side in sides for low, high in spans
                )
                for sides, spans in terms
            ):
                return one, other
    return None


def read_traffic(text: str) -> Traffic:
    name, *words = re.sub(r"\s*,\s*", ",", text.lower()).split() or [""]
    if name not in ("pcap", "pcapng"):
        help = _HELP if name.startswith("pcap") else suggest(name, ["pcap"])
        raise Problem("bad-carrier", f"there is no carrier `{name}`", help)
    rest = "".join(f"{word} " for word in words).removeprefix("udp ")
    addresses, ports = [], []
    while match := _TERM.match(rest):
        sides, values = _SIDES[match[1] or ""], match[3].split(",")
        if match[2].startswith("port"):
            ports.append(Term(sides, tuple(map(_ports, values))))
        else:
            spans, versions = zip(*map(_network, values))
            addresses.append(Term(sides, spans, versions))
        rest = rest[match.end() :]
    if rest:
        message = f"`{rest.strip()}` names no `host`, `net` or `port`"
        raise Problem("bad-carrier", message, _HELP)
    if sum(len(it.spans) for it in (*addresses, *ports)) > 100:
        raise Problem("too-large", "a carrier has at most 100 addresses and ports")
    traffic = Traffic(" ".join(["pcap", *words]), tuple(addresses), tuple(ports))
    if not traffic.example():
        help = "to take any of several, list them: `port 53,123`"
        raise Problem("bad-carrier", "no datagram meets all of these terms", help)
    return traffic


def _ports(text: str) -> Span:
    if match := re.fullmatch("([0-9]{1,5})(?:-([0-9]{1,5}))?", text):
        low, high = int(match[1]), int(match[2] or match[1])
        if low <= high <= 0xFFFF:
            return low, high
    message = f"`{text}` is no port from 0 to 65535, and no range of them"
    raise Problem("bad-carrier", message)


def _network(text: str) -> tuple[Span, int]:
    try:
        network = ip_network(text, strict=False)
    except ValueError:
        message = f"`{text}` is no IP address or network"
        raise Problem("bad-carrier", message, "names are not looked up") from None
    return (int(network[0]), int(network[-1])), network.version
