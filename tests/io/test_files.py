import gzip
import os
from pathlib import Path

import pytest
from samples import put, run

import hyperweft as hw
from hyperweft.basics import memory
from hyperweft.io import limits
from hyperweft.io.files import read_text, replacing


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings(tmp_path, encoding, ending):
    text = "name,price\nZoë,€5\nÅsa,£3\n"
    assert read_text(put(tmp_path, "t", text.replace("\n", ending).encode(encoding))) == text


@pytest.mark.parametrize("text", ["°C", "½,12,5", "£3", "™", "coding: cp1252,é", "\x1b[0m,é"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_utf_8_is_never_taken_for_another_encoding(tmp_path, text, encoding):
    assert read_text(put(tmp_path, "t", text.encode(encoding))) == text


@pytest.mark.parametrize(
    ("cities", "encoding", "name"),
    [
        (["Омск", "Тверь"], "cp1251", "Windows-1251"),
        (["北京", "上海"], "gbk", "gb18030"),
        (["Łódź", "Gdańsk"], "cp1250", "Windows-1250"),
        (["Genève", "Zürich"], "cp1252", "Windows-1252"),
        (["東京", "さいたま"], "cp932", "cp932"),
    ],
)
def test_an_encoding_is_found_and_named(tmp_path, cities, encoding, name):
    text = "city,plan\n" + "".join(f"{cities[i % 2]},premium {i % 3}\n" for i in range(60))
    path = put(tmp_path, "t.csv", text.encode(encoding))
    result = run("cluster", path, "-k", 2)
    assert [line.split(",")[0] for line in result.stdout.splitlines()[1:3]] == cities
    assert f"Read t.csv as {name}" in result.stderr


def test_the_encoding_can_be_named(tmp_path):
    path = put(tmp_path, "t.csv", "a,b\nОмск,x\nОмск,y\n".encode("koi8-r"))
    assert hw.TableEdge("a", "Омск") in hw.read(path, encoding="koi8-r").edges.tolist()
    labels = put(tmp_path, "known.csv", "0,да\n")
    result = run("label", path, "--labels", labels, "--encoding", "koi8-r")
    assert result.stdout.splitlines()[2].startswith("Омск,y,да,")
    assert "no encoding 'klingon'" in run("info", path, "--encoding", "klingon").stderr


def test_a_stray_byte_is_named_by_its_line(tmp_path):
    data = "a,b\nGenève,1\nGenève,2\n".encode() + b"caf\xe9,3\n"
    with pytest.raises(hw.FormatError, match="line 4: the byte 0xe9"):
        hw.read(put(tmp_path, "t.csv", data))


def test_utf_16_needs_its_mark(tmp_path):
    with pytest.raises(hw.FormatError, match="byte-order mark"):
        read_text(put(tmp_path, "t", "a,b".encode("utf-16-le")))


def test_gzip_is_unpacked_within_a_limit(tmp_path, monkeypatch):
    packed = gzip.compress(b"1,2\n" * 10**5)
    assert read_text(put(tmp_path, "a.gz", packed)) == "1,2\n" * 10**5
    with pytest.raises(hw.FormatError, match="not a whole gzip file"):
        read_text(put(tmp_path, "b.gz", packed[:-20]))
    monkeypatch.setattr(limits, "FREE_BYTES", 1000)
    with pytest.raises(hw.FormatError, match="unpacks to over"):
        read_text(tmp_path / "a.gz")


@pytest.mark.parametrize("mishap", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, mishap):
    path = put(tmp_path, "out.csv", "old")
    with pytest.raises(type(mishap)), replacing(path) as stream:
        stream.write(b"new")
        raise mishap
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.skipif(os.name != "posix", reason="needs modes and links")
def test_replacing_keeps_modes_and_links(tmp_path):
    path, link = put(tmp_path, "private.csv", "old"), tmp_path / "link.csv"
    path.chmod(0o600)
    link.symlink_to(path)
    with replacing(link) as stream:
        stream.write(b"new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.txt", "t.hgr", "t.json", "t.xlsx"])
def test_a_file_larger_than_memory_is_refused_unread(tmp_path, monkeypatch, name):
    monkeypatch.setattr(memory, "capacity", lambda: 10**8)
    monkeypatch.delattr(Path, "read_bytes")
    with (tmp_path / name).open("wb") as file:
        file.truncate(2 * 10**8)
    with pytest.raises(hw.FormatError, match=r"needs about .*Dask.*--memory-limit") as error:
        hw.read(tmp_path / name)
    assert ("save it as" in str(error.value)) == (name not in ("t.csv", "t.parquet"))


def test_many_small_cells_are_refused_unparsed(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "capacity", lambda: 5 * 10**7)
    with pytest.raises(hw.FormatError, match="needs about"):
        hw.read(put(tmp_path, "t.csv", ("a," * 999 + "a\n") * 4000))
