"""Read the format strings of Apache's `LogFormat` and nginx's `log_format`."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from ...names import Namespace

CLF_TIME = "%d/%b/%Y:%H:%M:%S %z"
_COMMON = '%h %l %u %t "%r" %>s %b'
_COMBINED = _COMMON + ' "%{Referer}i" "%{User-Agent}i"'
NICKNAMES = {
    "common": _COMMON,
    "combined": _COMBINED,
    "vhost_common": f"%v {_COMMON}",
    "vhost_combined": f"%v:%p {_COMBINED}",
}
_APACHE = {
    **{"a": "client_ip", "A": "local_ip", "b": "bytes", "B": "bytes", "f": "filename"},
    **{"D": "duration_us", "h": "host", "H": "protocol", "I": "bytes_received"},
    **{"k": "keepalives", "l": "ident", "L": "log_id", "m": "method", "p": "port"},
    **{"O": "bytes_sent", "P": "pid", "q": "query", "r": "request", "R": "handler"},
    **{"s": "status", "S": "bytes_transferred", "T": "duration_s", "u": "user"},
    **{"U": "path", "v": "vhost", "V": "server_name", "X": "connection_status"},
}
_APACHE_PREFIXES = {"i": "", "o": "response_", "C": "cookie_", "e": "env_"} | {
    "n": "note_",
    "x": "",
}
_RENAMED = {
    **{"user_agent": "agent", "http_user_agent": "agent", "http_referer": "referer"},
    **{"remote_addr": "host", "remote_user": "user", "host": "host_header"},
    **{"body_bytes_sent": "bytes", "request_method": "method", "request_uri": "target"},
    **{"server_protocol": "protocol", "time_local": "time", "time_iso8601": "time"},
}
_NGINX_TIMES = {"time_local": CLF_TIME, "time_iso8601": "ISO", "msec": "epoch"}
_APACHE_TIMES = {"": CLF_TIME, "sec": "epoch", "msec": "epochMillis"}
_TYPES = {
    **dict.fromkeys(("port", "server_port", "remote_port", "status"), "uint16"),
    **dict.fromkeys(("bytes", "bytes_sent", "bytes_received", "pid"), "uint64"),
    **dict.fromkeys(("bytes_transferred", "keepalives", "request_length"), "uint64"),
    **dict.fromkeys(("duration_s", "duration_ms", "duration_us"), "uint64"),
    **dict.fromkeys(("connection", "connection_requests"), "uint64"),
    **dict.fromkeys(("request_time", "gzip_ratio"), "float64"),
}
_APACHE_PART = re.compile(r"%[<>!0-9,]*(?:\{([^}]*)\})?[<>]?(.?)", re.DOTALL)
_NGINX_PART = re.compile(r"\$(?:\{(\w+)\}|(\w+))")
_CONFIG_ESCAPES = {'"': '"', "'": "'", "t": "\t", "\\": "\\"}


@dataclass(frozen=True)
class LogColumn:
    name: str
    type: str = "rstring"
    time_format: str = ""
    after: str = ""  # the literal up to the next column


def read_log_format(text: str) -> tuple[str, list[LogColumn]]:
    """The literal that a line starts with, and its columns. Raises ValueError."""
    text = NICKNAMES.get(text.strip(), text).strip()
    if text.startswith("'"):  # nginx's quoted pieces
        text = "".join(re.findall("'([^']*)'", text))
    elif text.startswith('"') and '\\"' in text:  # Apache's, with its own quotes
        text = text[1:].removesuffix('"')
    text = re.sub(r"\\([\"'t\\])", lambda found: _CONFIG_ESCAPES[found[1]], text)
    if "\n" in text:
        raise ValueError("it holds a line break")
    is_nginx = bool(_NGINX_PART.search(text))
    parts: list[str | LogColumn] = []
    at = 0
    for found in (_NGINX_PART if is_nginx else _APACHE_PART).finditer(text):
        parts.append(text[at : found.start()])
        parts += [_nginx(found[1] or found[2])] if is_nginx else _apache(found)
        at = found.end()
    columns = [LogColumn("")]
    for part in (*parts, text[at:]):
        last = columns[-1]
        if isinstance(part, str):
            columns[-1] = replace(last, after=last.after + part)
        elif last.name and not last.after:  # nothing tells the two apart
            name = f"{last.name}_{part.name}"
            columns[-1] = LogColumn("target" if name == "path_query" else name)
        else:
            columns.append(part)
    if len(columns) == 1:
        raise ValueError("it has no `%` directive and no `$` variable")
    names = Namespace()
    return columns[0].after, [replace(c, name=names.take(c.name)) for c in columns[1:]]


def _named(name: str) -> LogColumn:
    return LogColumn(name, _TYPES.get(name, "rstring"))


def _nginx(variable: str) -> LogColumn:
    name = _RENAMED.get(variable, variable)
    if variable in _NGINX_TIMES:
        return LogColumn(name, "timestamp(us)", _NGINX_TIMES[variable])
    return _named(name)


def _apache(found: re.Match[str]) -> list[str | LogColumn]:
    argument, letter = found[1] or "", found[2]
    word = re.sub(r"\W+", "_", argument.lower())
    if letter == "%":
        return ["%"]
    if letter == "t":
        format = re.sub("^(begin|end):?", "", argument)
        format = _APACHE_TIMES.get(format, format)
        if "%" not in format and not format.startswith("epoch"):
            return [LogColumn(word, "uint64")]
        time = LogColumn("time", "timestamp(us)", format)
        return [time] if argument else ["[", time, "]"]
    if letter in _APACHE_PREFIXES and word:
        name = _APACHE_PREFIXES[letter] + word
        return [LogColumn(_RENAMED.get(name, name))]
    if letter == "T" and word:
        return [_named(f"duration_{word}")]
    if letter not in _APACHE:
        raise ValueError(f"`{found[0]}` is not a directive that we know")
    return [_named(_APACHE[letter])]
