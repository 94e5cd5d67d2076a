from datetime import UTC, datetime, time

import pytest

AT = "[31/Jan/2024:08:00:00 +0100]"
SEVEN = datetime(2024, 1, 31, 7, tzinfo=UTC)
INGRESS = (
    "$remote_addr [$proxy_upstream_name] $upstream_addr $upstream_response_time "
    "$upstream_status $req_id"
)
RETRY = "h [web-80] 10.0.0.1:80, 10.0.0.2:80 : unix:/s 0.0, - : 0.1 502, 504 : 200 abc"


@pytest.fixture
def parse(define, read):
    def parse(format, text, fields=""):
        return read(define(fields, format="clf", logFormat=format), text)

    return parse


def test_a_retry_shifts_no_column(parse):
    (record,), _ = parse(INGRESS, RETRY)
    assert record[2:] == (
        "10.0.0.1:80, 10.0.0.2:80 : unix:/s",
        "0.0, - : 0.1",
        "502, 504 : 200",
        "abc",
    )
    (record,), _ = parse(INGRESS, RETRY, "upstream_response_time:list<float64>")
    assert record.upstream_response_time == [0.0, None, 0.1]
    _, (drop,) = parse(INGRESS, RETRY, "upstream_status:uint16")
    assert "use a `list` type" in drop.message


def test_addresses_may_be_a_list(parse, read):
    line = f'203.0.113.9, 192.0.2.1 - - {AT} "GET /a HTTP/1.1" 200 512'
    (record,), _ = parse('%{X-Forwarded-For}i %l %u %t "%r" %>s %b', line)
    assert (record.x_forwarded_for, record.ident) == ("203.0.113.9, 192.0.2.1", None)
    assert read("clf", line)[0][0][:3] == ("203.0.113.9, 192.0.2.1", None, None)
    assert parse("%a:%p %>s", "2001:db8::1:443 200")[0] == [("2001:db8::1", 443, 200)]


def test_a_virtual_host_in_front_names_the_format(parse, read):
    line = f'example.org:443 192.0.2.1 - - {AT} "GET /a HTTP/1.1" 200 512 "-" "UA"'
    for records, (drop,) in (parse("combined", line), read("clf", line)):
        assert not records and 'logFormat="vhost_combined"' in drop.message


@pytest.mark.parametrize(
    ("format", "line", "values"),
    [
        ("%{User-Agent}i %{X-Id}i", "Mozilla/5.0 (X11) 7", ("Mozilla/5.0 (X11)", "7")),
        ("%{X-Id}i %{User-Agent}i", "7 Mozilla/5.0 (X11)", ("7", "Mozilla/5.0 (X11)")),
        ("$http_x_name|$status", "a|b|200", ("a|b", 200)),
        ("$request $status", "GET /a HTTP/2 200", ("GET /a HTTP/2", "GET", "/a", "HTTP/2", 200)),
        ("$http_a $http_b", "x y z", None),
        ("$remote_addr $scheme", "a b c", None),
        ("%P %{hextid}P %^FB %{T}^ti", "1 7f3a 120 x ", (1, "7f3a", 120, "x")),
        ('LogFormat "%h \\"%u\\"" short', 'h "a b"', ("h", "a b")),
        ("escape=none '$status $http_a'", r"200 C:\new", (200, r"C:\new")),
    ],
)  # fmt: skip
def test_a_line_is_read_in_its_only_way_or_dropped(format, line, values, parse):
    records, drops = parse(format, line)
    assert (records, len(drops)) == (([values], 0) if values else ([], 1))


@pytest.mark.parametrize(
    ("format", "line", "values"),
    [
        (
            "[%{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t] %>s",
            "[31/Jan/2024 08:00:00.123 +0100] 200",
            (SEVEN.replace(microsecond=123000), 200),
        ),
        ("%{%Y-%m-%d}t %{%H:%M:%S}t", "2024-01-31 07:00:00", (SEVEN,)),
        ("%{%F}t %h %{%T}t %{%z}t", "2024-01-31 h 08:00:00 +0100", (SEVEN, "h")),
        ("%{sec}t.%{usec_frac}t", "1706684400.000007", (SEVEN.replace(microsecond=7),)),
        ("%t %{end:%F %T}t", f"{AT} 2024-01-31 07:00:00", (SEVEN, SEVEN)),
        ("%{%T}t %h", "08:00:00 h", (time(8), "h")),
    ],
)
def test_the_pieces_of_a_time_are_one_time(format, line, values, parse):
    assert parse(format, line) == ([values], [])
    assert parse(format, f"{line}\n" * 20) == ([values] * 20, [])


def test_json_escapes(parse):
    format = """log_format j escape=json '{"u":"$remote_user",' '"a":"$http_a","s":$status}';"""
    line = r'{"u":"","a":"\"\u00e9\u001b\\x41\"","s":200}'
    assert parse(format, line)[0] == [(None, '"é\x1b\\x41"', 200)]


@pytest.mark.parametrize("format", ['%h %l "%u" %>s', "%h|%l|%u|%>s"])
@pytest.mark.parametrize("user", ["ann lee", "- ann"])
def test_a_user_that_no_space_ends_may_hold_any(format, user, parse):
    line = format.replace("%>s", "200").replace("%u", user).replace("%l", "id")
    lines = [line.replace("%h", host) for host in ("a", r"\x61")]
    assert parse(format, "\n".join(lines)) == ([("a", "id", user, 200)] * 2, [])
