"""GnuCOBOL writes records from random copybooks, and their imports read the same values."""

import shutil
import subprocess

import pytest

import recordsmith

from support.agreement import SCALE
from support.copybooks import Copybook, plain
from support.importing import imported

SEEDS = range(12 * SCALE)


def program(books):
    names = [it.prefix for it in books]
    lines = ["IDENTIFICATION DIVISION.", "PROGRAM-ID. writer.", "ENVIRONMENT DIVISION."]
    lines += ["INPUT-OUTPUT SECTION.", "FILE-CONTROL."]
    lines += [f'SELECT {it} ASSIGN TO "./{it}.bin".' for it in names]
    lines += ["DATA DIVISION.", "FILE SECTION."]
    lines += [line for it in names for line in (f"FD {it}.", f'COPY "{it}.cpy".')]
    lines += ["PROCEDURE DIVISION."]
    expected = {it: [] for it in names}
    for book in books:
        lines.append(f"OPEN OUTPUT {book.prefix}")
        for _ in range(3):
            moves, values = book.record()
            lines += [part for it in moves for part in it.partition(" TO ")]
            lines.append(f"WRITE {book.root.name}")
            expected[book.prefix].append(values)
        lines.append(f"CLOSE {book.prefix}.")
    return "".join(f"       {it}\n" for it in lines), expected


@pytest.mark.skipif(not shutil.which("cobc"), reason="GnuCOBOL is not installed")
@pytest.mark.parametrize(
    ("dialect", "flags"), [("gnucobol", []), ("ibm", ["-std=ibm", "-fsign=EBCDIC"])]
)
def test_records_that_gnucobol_writes(tmp_path, dialect, flags):
    native = dialect == "gnucobol"
    books = [Copybook(2 * seed + native, native) for seed in SEEDS]
    for book in books:
        (tmp_path / f"{book.prefix}.cpy").write_text(book.text())
    source, expected = program(books)
    (tmp_path / "writer.cob").write_text(source)
    command = ["cobc", "-xj", "-w", "-A", "-O0", *flags, "writer.cob"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=60 * SCALE)
    for book in books:
        options = ["--encoding=ascii", f"--dialect={dialect}"]
        options += [f"--when={it}" for it in book.whens]
        options += ["--records=rdw", "--rdw-counts=rest"] if book.varies else []
        module = recordsmith.load(imported(tmp_path / f"{book.prefix}.cpy", *options))
        records = plain(list(module.read(tmp_path / f"{book.prefix}.bin")))
        found = [{k: v for k, v in it.items() if "RDW" not in k} for it in records]
        assert found == expected[book.prefix], book.text()
