"""What a careful programmer would write instead. Each gives the typed records of our modules."""

import csv
import io
import json
import re
from collections import namedtuple
from datetime import UTC, datetime, timedelta, timezone

Sale = namedtuple("Sale", "city n price id user")
Hit = namedtuple(
    "Hit",
    "host ident user time request method target protocol status bytes referer agent rest",
)
Cef = namedtuple(
    "Cef", "prefix version vendor product release class_id name severity extension"
)
Leef = namedtuple("Leef", "prefix version vendor product release event_id attributes")
Connection = namedtuple("Connection", [f"c{n}" for n in range(20)])
ACCESS = re.compile(
    r'([^ ]*) ([^ ]*) ([^ ]*) \[([^]]*)\] "([^"]*)" (\d{3}) (\d+|-) "([^"]*)" "([^"]*)"'
)
CEF_KEY = re.compile(r" ([A-Za-z0-9_][A-Za-z0-9_.,\[\]()-]*)=")
Message = namedtuple(
    "Message", "facility severity time host app pid msgid data message"
)
SYSLOG = re.compile(r"(\w{3}) (..) (..):(..):(..) (\S+) ([^ :\[]+)(?:\[(\d+)\])?: (.*)")
MODERN_SYSLOG = re.compile(r"<(\d+)>1 (\S+) (\S+) (\S+) (\S+) (\S+) (-|\[.*?\]) (.*)")
SYSLOG_PARAMETER = re.compile(r'(\S+)="([^"]*)"')
LOGFMT = re.compile(r'(\S+?)=(?:"([^"]*)"|(\S*))')
MONTHS = {f"{datetime(2000, n, 1):%b}": n for n in range(1, 13)}


def lines(data):
    return io.TextIOWrapper(io.BytesIO(data), "utf-8")


def delimited(data):
    for line in lines(data):
        try:
            city, n, price, id, user = line.split(",")
            yield Sale(city.strip(), int(n), float(price), int(id), user.strip())
        except ValueError:
            continue


def quoted_csv(data):
    rows = csv.reader(lines(data))
    next(rows)
    for city, n, price, id, user in rows:
        yield Sale(city, int(n), float(price), int(id), user)


def json_lines(data):
    for line in lines(data):
        it = json.loads(line)
        yield Sale(it["city"], it["n"], it["price"], it["id"], it["user"])


def access_log(data):
    zones = {}
    for line in lines(data):
        host, ident, user, t, request, status, size, referer, agent = ACCESS.match(
            line
        ).groups()
        if not (zone := zones.get(t[21:])):
            offset = timedelta(hours=int(t[21:24]), minutes=int(t[21] + t[24:]))
            zone = zones[t[21:]] = timezone(offset)
        time = datetime(
            int(t[7:11]),
            MONTHS[t[3:6]],
            int(t[:2]),
            int(t[12:14]),
            int(t[15:17]),
            int(t[18:20]),
            0,
            zone,
        )
        method, target, protocol = request.split(" ")
        yield Hit(
            host,
            None if ident == "-" else ident,
            None if user == "-" else user,
            time,
            request,
            method,
            target,
            protocol,
            int(status),
            None if size == "-" else int(size),
            None if referer == "-" else referer,
            None if agent == "-" else agent,
            None,
        )


def cef(data):
    for line in lines(data):
        prefix, _, rest = line.partition("CEF:")
        version, *header, extension = rest.rstrip().split("|", 7)
        parts = CEF_KEY.split(" " + extension)
        yield Cef(prefix, int(version), *header, dict(zip(parts[1::2], parts[2::2])))


def leef(data):
    for line in lines(data):
        prefix, _, rest = line.partition("LEEF:")
        *header, attributes = rest.rstrip("\n").split("|", 5)
        yield Leef(
            prefix, *header, dict(pair.split("=", 1) for pair in attributes.split("\t"))
        )


def logfmt(data):
    for line in lines(data):
        yield "", {key: quoted or bare for key, quoted, bare in LOGFMT.findall(line)}


def syslog(data):
    for line in lines(data):
        month, day, h, m, s, host, app, pid, text = SYSLOG.match(line).groups()
        time = datetime(2024, MONTHS[month], int(day), int(h), int(m), int(s), 0, UTC)
        yield Message(None, None, time, host, app, pid, None, None, text)


def modern_syslog(data):
    for line in lines(data):
        number, time, host, app, pid, id, sd, text = MODERN_SYSLOG.match(line).groups()
        facility, severity = divmod(int(number), 8)
        yield Message(
            facility,
            severity,
            datetime.fromisoformat(time),
            None if host == "-" else host,
            None if app == "-" else app,
            None if pid == "-" else pid,
            None if id == "-" else id,
            None
            if sd == "-"
            else {sd[1 : sd.index(" ")]: dict(SYSLOG_PARAMETER.findall(sd))},
            text,
        )


def zeek(data):
    kinds = {"port": int, "count": int, "interval": float, "bool": "T".__eq__}
    kinds["time"] = lambda text: datetime.fromtimestamp(float(text), UTC)
    kinds["set[string]"] = lambda text: [] if text == "(empty)" else text.split(",")
    for line in lines(data):
        cells = line.rstrip("\n").split("\t")
        if cells[0] == "#types":
            readers = [kinds.get(kind, str) for kind in cells[1:]]
        elif line[0] != "#":
            yield Connection._make(
                [None if c == "-" else read(c) for read, c in zip(readers, cells)]
            )
