"""A definition for each feature that no parser was tuned to, and a block of data for it."""

import random
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from .calls import DEFINITIONS

_WORDS = [
    *("mirror", "quota", "Évora", "snapshot", "lease", "timeout", "volume", "Porto"),
    *("renewed", "for", "of", "tenant", "index", "refused", "peer", "a", "checksum"),
]


@dataclass(frozen=True)
class Feature:
    source: str  # under definitions/; those in schemas/ are imported
    column: str  # of integers, which the interfaces must agree on
    table: str | None = None  # where there are several
    line: Callable[[random.Random, datetime], str] | None = None  # else it is sampled
    damage: int = 0  # a byte in so many is made a space
    options: tuple[str, ...] = ()  # of the import

    def definition(self, folder: Path) -> Path:
        source = DEFINITIONS / self.source
        if source.parent.name != "schemas":
            return source
        _command("import", source, *self.options, "-o", folder / "structure.xml")
        return folder / "structure.xml"

    def data(self, definition: Path, count: int) -> bytes:
        """So many records. Copies of the result can follow each other."""
        chance = random.Random(count)
        if self.line:
            start = datetime(2025, 3, 3)
            times = (start + timedelta(seconds=n * 1.37) for n in range(count))
            return "".join(f"{self.line(chance, time)}\n" for time in times).encode()
        data = bytearray(_command("sample", definition, "-n", count))
        for _ in range(len(data) // self.damage if self.damage else 0):
            data[chance.randrange(len(data))] = 0x40
        return bytes(data)


def _command(*arguments: object) -> bytes:
    command = [sys.executable, "-m", "recordsmith", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True).stdout


def _words(chance: random.Random, most: int) -> str:
    return " ".join(chance.choices(_WORDS, k=chance.randint(1, most)))


def _parcel(chance: random.Random, time: datetime) -> str:
    if chance.random() < 0.05:
        return f"T{chance.randrange(100):4}"
    insured = chance.choice(["", f"{chance.uniform(5, 900):.2f}"])
    return (
        f"P{chance.randrange(10**9):09}{_words(chance, 2):20}{time:%F}"
        f"{chance.randrange(30_000):07}{insured:>9}{_words(chance, 1)}"
    )


def _syslog(chance: random.Random, time: datetime) -> str:
    app, pid = chance.choice(["postfix/smtpd", "CRON", "zfs"]), chance.randrange(32768)
    if chance.random() < 0.2:
        return (
            f"<{chance.randrange(192)}>1 {time:%FT%T.%f}+01:00 nas2 {app} {pid} -"
            f' [pool@4711 name="tank" used="{chance.randrange(100)}"] {_words(chance, 6)}'
        )
    return f"{time:%b %e %T} mx{pid % 4} {app}[{pid}]: {_words(chance, 12)}"


def _logfmt(chance: random.Random, time: datetime) -> str:
    line = (
        f"at={time:%FT%T.%f}Z level={chance.choice(['info', 'warn'])}"
        f' job={chance.randrange(10**6)} msg="{_words(chance, 6)}"'
        f" seconds={chance.expovariate(2):.4f} queue=q{chance.randrange(9)}"
    )
    if chance.random() < 0.1:
        line += f' retry=true error="open \\"/srv/{_words(chance, 1)}\\": refused"'
    return line


def _trace(chance: random.Random, time: datetime) -> str:
    head = f"{time:%F %T.%f} [{chance.randrange(200)}]"
    if chance.random() < 0.85:
        return f"{head} INFO {_words(chance, 10)}"
    frames = (
        f"\n\tat org.shop.Cart.step{n}(Cart.java:{chance.randrange(900)})"
        for n in range(chance.randint(2, 14))
    )
    return f"{head} ERROR {_words(chance, 4)}{''.join(frames)}"


FEATURES = {
    "Expressions": Feature("binary/expressions.xml", "vehicle"),
    "Containers": Feature("binary/containers.xml", "watt_hours", "usage"),
    "A capture": Feature("binary/capture.xml", "track"),
    "Switches": Feature("binary/switches.xml", "cycle"),
    "Overlays": Feature("binary/overlays.xml", "number"),
    "Bad values as null": Feature("binary/nulls.xml", "number", damage=500),
    "Terminators": Feature("binary/terminators.xml", "badge"),
    "Varints and lists that end": Feature("binary/varints.xml", "size"),
    "Decimal and edited numbers": Feature("binary/decimals.xml", "account"),
    "IBM floats": Feature("binary/floats.xml", "subject"),
    "Checksums": Feature("binary/checksums.xml", "crc", "registers"),
    "Copybook": Feature("schemas/payroll.cpy", "EMPLOYEE", options=("--records=rdw",)),
    "C header": Feature("schemas/flight.h", "sequence", options=("--root=sample",)),
    "Kaitai": Feature("schemas/replay.ksy", "frame"),
    "XTCE": Feature("schemas/orbiter.xml", "SECONDS", "Power"),
    "SBE": Feature("schemas/orders.xml", "leaves", "Execution"),
    "Fixed-width text": Feature("text/fixed.xml", "number", "parcel", _parcel),
    "Syslog": Feature("text/syslog.xml", "pid", line=_syslog),
    "logfmt": Feature("text/logfmt.xml", "job", line=_logfmt),
    "Records of several lines": Feature("text/traces.xml", "thread", line=_trace),
}
