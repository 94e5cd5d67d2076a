"""Lists, globs, folders and URLs, for `dataset` and for `parse`."""

import gzip
import json
import lzma
import os
import pickle
import re
import shutil
import subprocess
import sys
import threading
import time
import traceback
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import aiohttp
import fsspec
import pytest
from click.testing import CliRunner

import recordsmith
from recordsmith.cli.main import main

from support.datasets import BLOCKS, BLOCKS_MAPPING, blocks, readings
from support.s3 import bucket, s3_server  # noqa: F401

DATA, ROWS = readings(400)
FILES = {
    "day/a.bin": DATA,
    "day/b.bin.gz": gzip.compress(DATA),
    "day/late/c.bin.xz": lzma.compress(DATA),
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, content in {**FILES, "day/.a.bin.part": b"junk"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    (tmp_path / "blocks.xml").write_bytes(BLOCKS)
    (tmp_path / "mapping.xml").write_bytes(BLOCKS_MAPPING)
    monkeypatch.chdir(tmp_path)
    return tmp_path


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        if not (wanted and self.server.has_ranges):
            return super().do_GET()
        whole = Path(self.translate_path(self.path)).read_bytes()
        body = whole[int(wanted[1]) : int(wanted[2]) + 1]
        self.send_response(206)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Range", f"bytes {wanted[1]}-{wanted[2]}/{len(whole)}")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def web(folder):
    handler = partial(Handler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url, server.has_ranges = f"http://127.0.0.1:{server.server_port}", True
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def parse(*arguments):
    command = ["parse", "blocks.xml", "-m", "mapping.xml", *arguments]
    return CliRunner().invoke(main, command, catch_exceptions=False)


def assert_reads(source, names):
    dataset = blocks(source, filename=True, part_size=1000)
    expected = [{**row, "filename": name} for name in names for row in ROWS]
    assert dataset.to_table().to_pylist() == expected
    assert dataset.to_table().to_pylist() == expected  # in parts, this time
    result = parse(*([source] if isinstance(source, str) else source))
    assert list(map(json.loads, result.stdout.splitlines())) == ROWS * len(names)
    return dataset


@pytest.mark.parametrize(
    "source, names",
    [
        ("day", list(FILES)),
        ("day/*.bin*", ["day/a.bin", "day/b.bin.gz"]),
        ("day/**", list(FILES)),
        (["day/late", "day/a.bin"], ["day/late/c.bin.xz", "day/a.bin"]),
    ],
)
def test_local(folder, source, names):
    assert_reads(source, names)


def test_a_name_that_looks_like_a_glob(folder):
    shutil.copy("day/a.bin", "day/[a].bin")
    assert_reads("day/[a].bin", ["day/[a].bin"])


def test_a_glob_may_find_a_file_named_like_standard_input(folder):
    shutil.copy("day/a.bin", "-")
    assert_reads("?", ["-"])


def test_a_remote_name_that_looks_like_a_glob(folder):
    shutil.copy("day/a.bin", "day/[b].bin")
    Path("day/b.bin").write_bytes(b"another file")
    assert_reads(url := f"file://{folder}/day/[b].bin", [url])


def test_a_remote_glob_leaves_hidden_files_out_too(folder):
    url = f"file://{folder}/day"
    assert blocks(f"{url}/*a.bin*").files == [f"{url}/a.bin"]
    assert blocks(f"{url}/.*").files == [f"{url}/.a.bin.part"]
    assert len(blocks(url).files) == len(FILES)


def test_links_within_a_folder_bring_no_file_twice(folder):
    for link, target in {
        "0.bin": "a.bin",
        "last": "late",
        "late/up": "..",
        "me": ".",
    }.items():
        os.symlink(target, f"day/{link}")
    assert_reads("day", list(FILES))
    assert_reads("day/*.bin", ["day/a.bin"])
    os.link("day/a.bin", "day/copy.bin")
    assert_reads("day/*.bin", ["day/a.bin", "day/copy.bin"])


def test_a_pipe_does_not_pass_for_empty_in_a_second_scan():
    ours, theirs = os.pipe()
    os.write(theirs, DATA)
    os.close(theirs)
    dataset = blocks(f"/dev/fd/{ours}")
    assert dataset.to_table().to_pylist() == ROWS
    with pytest.raises(recordsmith.DataError, match="cannot be read twice"):
        dataset.to_table()
    os.close(ours)


def test_a_local_url_is_protected_as_an_input(folder):
    assert parse(f"file://{folder}/day/a.bin", "-o", "day/a.bin").exit_code == 2
    assert Path("day/a.bin").read_bytes() == DATA


def test_a_store_without_versions_is_split_anew():
    store = fsspec.filesystem("memory")
    store.pipe("/readings.bin", DATA)
    dataset = blocks("memory://readings.bin", part_size=1000)
    dataset.parts()
    store.pipe("/readings.bin", DATA[:3] * 2 + DATA[:-6])
    drops = []
    expected = blocks("memory://readings.bin", on_drop=drops.append).to_table()
    assert drops == [] and dataset.to_table() == expected
    store.rm("/readings.bin")


def test_s3(folder, bucket):  # noqa: F811
    for name, content in FILES.items():
        bucket.put(name, content)
    urls = [f"{bucket.url}/{name}" for name in FILES]
    assert len(assert_reads(f"{bucket.url}/day", urls).parts()) > len(urls)
    dataset = blocks(f"{bucket.url}/day/*.gz", storage_options=bucket.options)
    assert pickle.loads(pickle.dumps(dataset)).to_table().to_pylist() == ROWS
    with pytest.raises(FileNotFoundError, match="night"):
        blocks(f"{bucket.url}/night/*")


@pytest.mark.parametrize("has_ranges", [True, False])
def test_http(web, has_ranges):
    web.has_ranges = has_ranges
    urls = [f"{web.url}/day/a.bin", f"{web.url}/day/b.bin.gz?version=2"]
    is_split = len(assert_reads(urls, urls).parts()) > len(urls)
    assert is_split == has_ranges


def test_an_index_page_is_a_folder(web):
    assert_reads(f"{web.url}/day/", [f"{web.url}/{name}" for name in FILES])
    assert_reads(f"{web.url}/day/*.gz", [f"{web.url}/day/b.bin.gz"])


def test_an_index_page_is_none_of_its_files(web):
    links = ("?C=N;O=D", "#top", "c.bin.xz")
    Path("day/late/index.html").write_text("".join(f'<a href="{it}">' for it in links))
    for source in ("day/late/", "day/late/*"):
        assert_reads(f"{web.url}/{source}", [f"{web.url}/day/late/c.bin.xz"])


def test_secrets_stay_out_of_names_and_messages(web):
    Path("day/cut.bin").write_bytes(DATA[:-1])
    site = web.url.replace("//", "//ann:hunter2@")
    query = "?v=1&X-Amz-Signature=hunter2"
    shown = f"{web.url}/day/a.bin?v=1&X-Amz-Signature=***".replace("//", "//***@")
    dataset = assert_reads(f"{site}/day/a.bin{query}", [shown])
    said = [repr(dataset.parts())]
    for name in (f"day/cut.bin{query}", f"absent{query}", "day/", "day/*.zst"):
        arguments = ("--metrics", "-", "--rejects", "r.csv", "-o", "out")
        done = parse("day/a.bin", f"{site}/{name}", *arguments)
        assert done.exit_code
        said += done.output, Path("r.csv").read_text()
        with pytest.raises((OSError, recordsmith.DataError)) as error:
            blocks(f"{site}/{name}").to_table()
        said += traceback.format_exception(error.value)
    assert "hunter2" not in "".join(said)


def test_a_download_may_take_longer_than_aiohttp_allows(web, monkeypatch):
    def slowly(self, source, out):
        time.sleep(0.3)
        out.write(source.read())

    monkeypatch.setattr("aiohttp.client.DEFAULT_TIMEOUT", aiohttp.ClientTimeout(0.1))
    monkeypatch.setattr(Handler, "copyfile", slowly)
    options = {"skip_instance_cache": True}
    dataset = blocks(f"{web.url}/day/a.bin", storage_options=options)
    assert dataset.to_table().to_pylist() == ROWS


def test_a_log_on_a_server_takes_its_year_from_there(web):
    Path("old.log").write_text("Mar  1 10:00:00 host cron[1]: ran\n")
    os.utime("old.log", (1_560_000_000, 1_560_000_000))
    url = f"{web.url}/old.log"
    assert "2019-03-01" in CliRunner().invoke(main, ["parse", "syslog", url]).stdout
    assert "2019, 3, 1" in str(
        recordsmith.dataset("syslog", url).to_table().to_pylist()
    )


@pytest.mark.parametrize("name", ["night.bin", "day/*.zst", "{url}/night.bin"])
def test_a_source_that_matches_nothing(web, name):
    name = name.format(url=web.url)
    with pytest.raises(FileNotFoundError, match=re.escape(name)):
        blocks(["day", name])
    result = parse("day", name)
    assert (result.exit_code, result.stdout) == (2, "")
    assert name in result.stderr


def test_a_cut_archive_fails_even_with_on_drop(folder):
    Path("day/b.bin.gz").write_bytes(gzip.compress(DATA)[:-9])
    with pytest.raises(recordsmith.DataError, match=r"b\.bin\.gz: .* cannot be read"):
        blocks("day", on_drop=lambda drop: None).to_table()


def test_parse_decompresses_in_a_thread_and_keeps_all_before_a_cut(folder):
    stored = gzip.compress(DATA * 1200, 0)  # large enough for threads
    Path("large.gz").write_bytes(stored[:-8])
    result = parse("large.gz", "--engine=arrow", "--threads=2", "-o", "out.arrow")
    assert result.exit_code == 1
    assert "cannot be read further" in result.stderr
    assert "480,000 records" in result.stderr


def test_later_zeek_logs_fit_the_first_one(tmp_path):
    (tmp_path / "a.log").write_text("#fields\tid\tport\n#types\tstring\tcount\nA\t1\n")
    (tmp_path / "b.log").write_text("#fields\tnew\tid\n#types\tcount\tstring\n2\tB\n")
    assert recordsmith.dataset("zeek", tmp_path).to_table().to_pylist() == [
        {"id": "A", "port": 1, "extra": []},
        {"id": "B", "port": None, "extra": [("new", "2")]},
    ]


@pytest.mark.parametrize("engine", ["rows", "arrow"])
def test_parse_gives_each_zeek_log_just_its_columns(folder, engine):
    Path("a.log").write_text("#fields\tid\tport\n#types\tstring\tcount\nA\t1\n")
    command = ["parse", "zeek", "a.log", "a.log", "--engine", engine]
    assert CliRunner().invoke(main, command).stdout == '{"id":"A","port":1}\n' * 2


def test_a_generated_module_travels_with_the_dataset(tmp_path):
    document = b'<text format="csv"><field name="n" type="int8"/></text>'
    code = recordsmith.generate(document, arrow=True, name="counts")
    (here := tmp_path / "here").mkdir()
    (here / "counts.py").write_text(code.source)
    (tmp_path / "a.csv").write_text("n\n7\n")
    with pytest.raises(ValueError, match="--arrow"):
        recordsmith.dataset(here / "counts.py", tmp_path / "a.csv")
    (here / "counts_arrow.py").write_text(code.arrow_source)
    sent = pickle.dumps(recordsmith.dataset(here / "counts.py", tmp_path / "a.csv"))
    shutil.rmtree(here)
    worker = (
        "import pickle, sys; print(pickle.load(sys.stdin.buffer).to_table().to_pylist());"
        "print({'polars', 'duckdb', 'dask', 'pyspark', 'fsspec'} & {*sys.modules})"
    )
    output = subprocess.check_output([sys.executable, "-c", worker], input=sent)
    assert output.splitlines() == [b"[{'n': 7}]", b"set()"]


def test_a_loaded_module(folder):
    module = recordsmith.load_arrow(BLOCKS, mapping=BLOCKS_MAPPING)
    for it in (module, module.rows):
        assert recordsmith.dataset(it, "day/a.bin").to_table().to_pylist() == ROWS


def test_mistakes_are_named(folder):
    with pytest.raises(ValueError, match=r"'levle'.*level"):
        blocks("day").to_table(["levle"])
    with pytest.raises(ValueError, match="'note' already"):
        blocks("day", filename="note")
    with pytest.raises(ValueError, match="structure= one of"):
        blocks("day", structure="header")
