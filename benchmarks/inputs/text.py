"""Seeded text for the benchmarks. No two lines are alike."""

import json
import random
from datetime import datetime, timedelta

DELIMITED_FIELDS = """
    <field name="city" type="rstring"/> <field name="n" type="int32"/>
    <field name="price" type="float64"/> <field name="id" type="int64"/>
    <field name="user" type="rstring"/>"""
DELIMITED = f'<text globalDelimiter=",">{DELIMITED_FIELDS}</text>'.encode()
CSV = f'<text format="csv">{DELIMITED_FIELDS}</text>'.encode()
JSON = f'<text format="jsonl">{DELIMITED_FIELDS}</text>'.encode()
TYPED_KEYS = """
    <field name="rt" type="timestamp(us)"/> <field name="spt" type="uint16"/>
    <field name="src" type="rstring"/> <field name="rule" label="Rule" type="rstring"/>"""
SYSLOG = b'<text format="syslog" year="2024"/>'
CITIES = ("Oslo", "New York", "Lagos", "Lima", "Buenos Aires", "Perth")
OTHER_SCRIPTS = ("Tromsø", "São Paulo", "東京", "Київ", "Αθήνα", "İzmir")
ZEEK_COLUMNS = {
    **{"ts": "time", "uid": "string", "id.orig_h": "addr", "id.orig_p": "port"},
    **{"id.resp_h": "addr", "id.resp_p": "port", "proto": "enum", "service": "string"},
    **{"duration": "interval", "orig_bytes": "count", "resp_bytes": "count"},
    **{"conn_state": "string", "local_orig": "bool", "missed_bytes": "count"},
    **{"history": "string", "orig_pkts": "count", "orig_ip_bytes": "count"},
    **{"resp_pkts": "count", "resp_ip_bytes": "count", "tunnel_parents": "set[string]"},
}


def _lines(count, make):
    chance = random.Random(1)
    return "".join(f"{make(chance, n)}\n" for n in range(count)).encode()


def _address(chance):
    return ".".join(str(chance.randrange(1, 255)) for _ in range(4))


def _values(chance, cities):
    city = f"{chance.choice(cities)}{chance.randrange(10**4)}"
    numbers = chance.randrange(10**6), round(chance.random() * 1000, 2)
    return city, *numbers, chance.getrandbits(40), f"user{chance.getrandbits(32):x}"


def delimited(count, cities=CITIES):
    return _lines(count, lambda chance, _: ",".join(map(str, _values(chance, cities))))


def quoted_csv(count):
    row = '"{}, centre",{},{},{},"{}"'
    body = _lines(count, lambda chance, _: row.format(*_values(chance, CITIES)))
    return b"city,n,price,id,user\n" + body


def json_lines(count):
    names = ("city", "n", "price", "id", "user")
    return _lines(
        count, lambda chance, _: json.dumps(dict(zip(names, _values(chance, CITIES))))
    )


def access_log(count):
    def line(chance, number):
        moment = datetime(2024, 1, 31, 20) + timedelta(seconds=number)
        page = f"/articles/{chance.getrandbits(32):x}/page-{chance.randrange(99)}.html"
        referer = chance.choice(
            ["-", f"https://example.org/search?q={chance.getrandbits(48):x}"]
        )
        return (
            f"{_address(chance)} - {chance.choice(['-', '-', '-', 'frank'])} "
            f'[{moment:%d/%b/%Y:%H:%M:%S} +0100] "{chance.choice(["GET", "GET", "POST"])} {page} HTTP/1.1" '
            f'{chance.choice([200, 200, 200, 304, 404])} {chance.randrange(10**6)} "{referer}" '
            '"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) '
            f'Chrome/120.0.{chance.randrange(9999)}.{chance.randrange(999)} Safari/537.36"'
        )

    return _lines(count, line)


def _pairs(chance):
    return {
        "rt": 1706688000000 + chance.getrandbits(30),
        **{"src": _address(chance), "dst": _address(chance)},
        **{
            "spt": chance.randrange(65536),
            "dpt": 443,
            "proto": "TCP",
            "act": "blocked",
        },
        "suser": f"user{chance.getrandbits(20)}",
        **{"cs1Label": "Rule", "cs1": f"Outbound rule {chance.randrange(500)}"},
        "msg": f"Connection {chance.getrandbits(32)} was refused by policy",
    }


def cef(count):
    def line(chance, _):
        pairs = " ".join(f"{key}={value}" for key, value in _pairs(chance).items())
        return f"Jan 31 08:00:00 gate CEF:0|Acme|Gate|2.1|{chance.randrange(999)}|Traffic denied|5|{pairs}"

    return _lines(count, line)


def leef(count):
    def line(chance, _):
        pairs = "\t".join(f"{key}={value}" for key, value in _pairs(chance).items())
        return f"Jan 31 08:00:00 gate LEEF:1.0|Acme|Gate|2.1|{chance.randrange(999)}|{pairs}"

    return _lines(count, line)


def logfmt(count):
    def line(chance, _):
        pairs = _pairs(chance).items()
        return " ".join(f'{k}="{v}"' if " " in str(v) else f"{k}={v}" for k, v in pairs)

    return _lines(count, line)


def syslog(count, is_modern=False):
    """As in /var/log/auth.log, or as RFC 5424 with structured data on every other line."""

    def line(chance, number):
        moment = datetime(2024, 1, 9, 20) + timedelta(seconds=number * 1.001)
        host, pid = f"web{chance.randrange(40)}", chance.randrange(1, 10**5)
        app = chance.choice(["sshd", "sshd", "CRON", "postfix/smtpd", "kernel"])
        port, address = chance.randrange(65536), _address(chance)
        message = f"Failed password for user{pid % 999} from {address} port {port} ssh2"
        if not is_modern:
            tag = app if app == "kernel" else f"{app}[{pid}]"
            return f"{moment:%b %e %T} {host} {tag}: {message}"
        data = f'[origin ip="{address}" port="{port}"]' if number % 2 else "-"
        time = moment.isoformat(timespec="microseconds")
        return f"<{pid % 192}>1 {time}Z {host} {app} {pid} - {data} {message}"

    return _lines(count, line)


def zeek(count):
    def line(chance, number):
        sizes = [chance.randrange(10 ** chance.randint(1, 6)) for _ in range(6)]
        answered = [f"{chance.random() * 9:.6f}", *sizes[:2]]
        cells = [
            f"{1706688000 + number / 7 + chance.random():.6f}",
            f"C{chance.getrandbits(68):x}",
            *(_address(chance), chance.randrange(65536), _address(chance)),
            *(chance.choice([53, 80, 443]), "tcp", chance.choice(["http", "dns", "-"])),
            *(answered if chance.random() < 0.8 else "---"),
            *("SF", chance.choice("TF"), 0, "ShADadFf", *sizes[2:], "(empty)"),
        ]
        return "\t".join(map(str, cells))

    header = (
        "#separator \\x09\n#set_separator\t,\n#empty_field\t(empty)\n#unset_field\t-\n"
        + "\t".join(["#fields", *ZEEK_COLUMNS])
        + "\t".join(["\n#types", *ZEEK_COLUMNS.values()])
    )
    return f"{header}\n".encode() + _lines(count, line)


def damage(data):
    """Of each hundred lines, one is cut short or has a letter in a number."""
    lines = data.split(b"\n")
    for index in range(50, len(lines) - 1, 100):
        line = lines[index]
        lines[index] = line[:9] if index % 200 == 50 else line.replace(b".", b"q", 1)
    return b"\n".join(lines)


def garbage(count):
    return _lines(count, lambda chance, _: chance.randbytes(24).hex())
