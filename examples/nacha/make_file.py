"""Print a NACHA file of made-up payments: `python make_file.py [ENTRIES_IN_A_BATCH]`."""

import random
import sys

ORIGIN, COMPANY_ID = "12345678", "1234567890"
PEOPLE = ("ANN LEE", "BO BERG", "CARLA DIAZ", "DEV PATEL", "EVA NOVAK")
BATCHES = ((220, 22, "PAYROLL"), (225, 27, "DUES"))  # credits, then debits


def routing_number(bank):
    weighted = sum(int(digit) * int(weight) for digit, weight in zip(bank, "37137137"))
    return f"{bank}{-weighted % 10}"


def totals(count, banks, debits, credits):
    return f"{count}{banks % 10**10:010}{debits:012}{credits:012}"


def make_lines(entries):
    chance = random.Random(1)
    bank = routing_number(ORIGIN)
    lines = [f"101 {bank}{COMPANY_ID}2401310800A094101{'EXAMPLE BANK':23}EXAMPLE CO"]
    overall, trace = [0, 0, 0, 0], 0
    for batch, (service, code, purpose) in enumerate(BATCHES, 1):
        ending = f"{ORIGIN}{batch:07}"
        company = f"{'EXAMPLE CO':36}{COMPANY_ID}"
        lines.append(f"5{service}{company}PPD{purpose:16}240201   1{ending}")
        first, banks, cents = len(lines), 0, 0
        for _ in range(entries):
            trace += 1
            bank, amount = (
                chance.randrange(10**6, 13 * 10**6),
                chance.randrange(400_000),
            )
            banks, cents, noted = banks + bank, cents + amount, trace % 4 == 0
            lines.append(
                f"6{code}{routing_number(f'{bank:08}')}{chance.getrandbits(32):<17}{amount:010}"
                f"{f'ID{trace}':15}{chance.choice(PEOPLE):24}{noted:d}{ORIGIN}{trace:07}"
            )
            if noted:
                lines.append(f"705{f'INVOICE {trace}':80}0001{trace:07}")
        sums = [len(lines) - first, banks, *((cents, 0) if code == 27 else (0, cents))]
        control = totals(f"{sums[0]:06}", *sums[1:])
        lines.append(f"8{service}{control}{COMPANY_ID:35}{ending}")
        overall = [a + b for a, b in zip(overall, sums)]
    blocks = len(lines) // 10 + 1
    lines.append(
        f"9{len(BATCHES):06}{blocks:06}{totals(f'{overall[0]:08}', *overall[1:])}"
    )
    return [line.ljust(94) for line in lines] + ["9" * 94] * (-len(lines) % 10)


if __name__ == "__main__":
    print(*make_lines(int(sys.argv[1]) if sys.argv[1:] else 4), sep="\n")
