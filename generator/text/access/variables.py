"""What each directive of Apache and each variable of nginx writes."""

from __future__ import annotations

import re
from enum import IntEnum

from ...frozen import frozen

CLF_TIME = "%d/%b/%Y:%H:%M:%S %z"


class Grammar(IntEnum):
    """From OPAQUE on, a value may hold what follows it in the format: the higher, the likelier."""

    WORD = 0  # no spaces
    LIST = 1  # words with `, ` or ` : ` between them
    OPAQUE = 2
    PROSE = 3


@frozen
class LogColumn:
    name: str
    type: str = "rstring"
    grammar: Grammar = Grammar.OPAQUE
    time_format: str = ""
    decimals: int = 0  # of `%f` in the format
    moment: str = ""  # which time of the request it writes, if others may add to that
    joins: int | None = None  # the column whose time it completes
    after: str = ""  # the literal up to the next column


_APACHE = {
    **{"a": "client_ip", "A": "local_ip", "b": "bytes", "B": "bytes", "f": "filename"},
    **{"D": "duration_us", "h": "host", "H": "protocol", "I": "bytes_received"},
    **{"k": "keepalives", "l": "ident", "L": "log_id", "m": "method", "p": "port"},
    **{"O": "bytes_sent", "P": "pid", "q": "query", "r": "request", "R": "handler"},
    **{"s": "status", "S": "bytes_transferred", "T": "duration_s", "u": "user"},
    **{"U": "path", "v": "vhost", "V": "server_name", "X": "connection_status"},
    "^FB": "first_byte_us",
}
_APACHE_PREFIXES = {
    **{"i": "", "o": "response_", "C": "cookie_", "e": "env_", "n": "note_", "x": ""},
    **{"c": "ssl_", "^ti": "trailer_", "^to": "response_trailer_"},
}
_RENAMED = {
    **{"user_agent": "agent", "http_user_agent": "agent", "http_referer": "referer"},
    **{"remote_addr": "host", "remote_user": "user", "host": "host_header"},
    **{"body_bytes_sent": "bytes", "request_method": "method", "request_uri": "target"},
    **{"server_protocol": "protocol", "time_local": "time", "time_iso8601": "time"},
}
_NGINX_TIMES = {"time_local": CLF_TIME, "time_iso8601": "ISO", "msec": "epoch"}
_APACHE_TIMES = {"": CLF_TIME, "sec": "epoch", "msec": "epochMillis"}
_DECIMALS = {"msec_frac": 3, "usec_frac": 6}
_TYPES = {
    **dict.fromkeys(("port", "server_port", "remote_port", "status"), "uint16"),
    **dict.fromkeys(("bytes", "bytes_sent", "bytes_received", "pid"), "uint64"),
    **dict.fromkeys(("bytes_transferred", "keepalives", "request_length"), "uint64"),
    **dict.fromkeys(("duration_s", "duration_ms", "duration_us"), "uint64"),
    **dict.fromkeys(("connection", "connection_requests", "first_byte_us"), "uint64"),
    **dict.fromkeys(("request_time", "gzip_ratio"), "float64"),
}
# By the column's name. The first that fits counts.
_GRAMMARS = {
    Grammar.LIST: "host|.*x_forwarded_for|upstream_(addr|status|bytes_(received|sent)"
    "|response_length|(connect|header|queue|response|first_byte|session)_time)",
    Grammar.WORD: "(client|local)_ip|ident|log_id|method|protocol|handler|vhost|hextid"
    "|query|connection_status|host_header|hostname|server_(name|addr)|scheme|https"
    "|request_(id|completion)|pipe|is_args|nginx_version|upstream_cache_status"
    "|ssl_(protocol|cipher|server_name|session_(id|reused))|connection_time"
    "|(realip_remote|proxy_protocol(_server)?)_(addr|port)|proxy_(host|port)",
    Grammar.PROSE: "agent|request|request_body|(request_)?filename|path|(document_)?uri"
    "|(.*_)?(accept(_[a-z]+)?|authorization|cache_control|content_(type|disposition)"
    "|cookie|date|expires|last_modified|if_modified_since|vary|via|[si]_dn)",
}


def _column(name: str, type: str = "rstring") -> LogColumn:
    fitting = (kind for kind, names in _GRAMMARS.items() if re.fullmatch(names, name))
    otherwise = Grammar.OPAQUE if type == "rstring" else Grammar.WORD
    return LogColumn(name, type, next(fitting, otherwise))


def _own_column(name: str) -> LogColumn:
    return _column(name, _TYPES.get(name, "rstring"))


def nginx_column(variable: str) -> LogColumn:
    name = _RENAMED.get(variable, variable)
    if variable in _NGINX_TIMES:
        return LogColumn(name, "timestamp(us)", Grammar.WORD, _NGINX_TIMES[variable])
    return _own_column(name)


def apache_parts(argument: str, letter: str) -> list[str | LogColumn]:
    """Literals and columns. Raises KeyError."""
    word = re.sub(r"\W+", "_", argument.lower())
    if letter == "%":
        return ["%"]
    if letter == "t":
        time = _apache_time(argument, word)
        return ["[", time, "]"] if re.fullmatch("(begin|end)?:?", argument) else [time]
    if letter in _APACHE_PREFIXES and word:
        name = _APACHE_PREFIXES[letter] + word
        return [_column(_RENAMED.get(name, name))]
    if letter == "T" and word:
        return [_own_column(f"duration_{word}")]
    if letter == "P" and word == "hextid":
        return [_column(word)]
    return [_own_column(_APACHE[letter])]


def _apache_time(argument: str, word: str) -> LogColumn:
    moment = "end" if argument.startswith("end") else "begin"
    format = re.sub("^(begin|end):?", "", argument)
    if format in _DECIMALS:
        return LogColumn(word, "uint64", Grammar.WORD, "%f", _DECIMALS[format], moment)
    format = _APACHE_TIMES.get(format, format)
    if "%" not in format and not format.startswith("epoch"):
        return _column(word, "uint64")
    return LogColumn("time", "timestamp(us)", Grammar.WORD, format, moment=moment)
