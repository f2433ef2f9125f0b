import json
import signal
import subprocess
import sys

import pytest
from samples import PETS, put, run

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and devices")


def start(*arguments, before="", **streams):
    """The command in a process of its own."""
    script = f"import resource as r\n{before}\nfrom hyperweft.cli import main\nmain()"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, **streams)


def ending(process):
    with process:
        errors = process.stderr.read().decode().strip()
    return process.returncode, errors


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("t.csv", None, [], "No such file"),
        ("t.csv", "", [], "empty"),
        ("t.csv", PETS, ["--ignore", "size"], "no column 'size'"),
        ("t.csv", PETS, ["--truth", "size"], "no column 'size'"),
        ("t.csv", PETS, ["--id", "colour"], "given twice"),
        ("t.csv", PETS, ["--column", "colour=hue"], "must be one of"),
        ("t.csv", PETS, ["--sheet", "S"], "only a workbook"),
        ("t.csv", PETS, ["--dual", "--truth", "kind"], "--dual"),
        ("t.doc", PETS, [], "must end in"),
        ("t.parquet", PETS, [], "cannot be read as Parquet"),
        ("t.hgr", "1 2\n1 2\n", ["--vertex", "a"], "not a table"),
        ("t.hgr", "1 2\n1 3\n", [], "line 2"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, name, content, options, message):
    path = tmp_path / name if content is None else put(tmp_path, name, content)
    out = put(tmp_path, "out.csv", "old")
    result = run("cluster", path, *options, "-o", out)
    assert (result.exit_code, result.stdout, out.read_text()) == (2, "", "old")
    assert (message in result.stderr, name in result.stderr, result.stderr.count("\n")) == (
        True,
        True,
        1,
    )


def test_standard_input(tmp_path):
    from_file = run("cluster", put(tmp_path, "t.csv", PETS), "-k", 2).stdout
    assert run("cluster", "-", "-k", 2, stdin=PETS).stdout == from_file != ""
    assert (
        run("convert", "-", "-", "--format", "txt", stdin="a b\n").stdout
        == "vertex,edge\na,0\nb,0\n"
    )


def test_info_shows_how_each_column_was_read(tmp_path):
    path = put(tmp_path, "t.csv", "x,y\n" + "".join(f"{i / 2},{i * i % 31}\n" for i in range(40)))

    def kinds(*options):
        return [
            c["kind"] for c in json.loads(run("info", path, "--json", *options).stdout)["columns"]
        ][:2]

    assert kinds() == ["number", "number"]
    assert kinds("--column", "y=category") == ["number", "category"]
    assert kinds("--categories") == ["category", "category"]
    assert kinds("--categories", "--column", "y=number") == ["category", "number"]
    assert "column x" in run("info", path).stdout


def test_info_counts(tmp_path):
    facts = json.loads(run("info", put(tmp_path, "h.hgr", "2 6\n1 2 3\n4 5\n"), "--json").stdout)
    names = "vertices", "edges", "pins", "components", "largest_component", "isolated_vertices"
    assert [facts[name] for name in names] == [6, 2, 5, 3, 3, 1]
    assert run("info", put(tmp_path, "h.json", '{"incidences": []}')).exit_code == 0


def test_convert(tmp_path):
    source, out = put(tmp_path, "h.hgr", "2 3 1\n5 1 2\n6 2 3\n"), tmp_path / "e.txt"
    assert (run("convert", source, out).exit_code, out.exists()) == (2, False)
    assert run("convert", source, out, "--unweighted", "--renumber", 0).exit_code == 0
    assert out.read_text() == "0,1\n1,2\n"
    assert "vertex ids" in run("convert", source, tmp_path / "m.mtx", "--quiet").stderr
    assert (run("convert", out, out, "--dual").exit_code, out.read_text()) == (2, "0,1\n1,2\n")


def test_a_small_job_imports_nothing_heavy(tmp_path):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    path = put(tmp_path, "t.csv", PETS)
    status, errors = ending(
        start(
            "cluster",
            path,
            "--id",
            "name",
            "--truth",
            "kind",
            "-o",
            tmp_path / "o.csv",
            before=report,
        )
    )
    assert (status, "pyarrow" in errors) == (0, True)
    assert not {"pandas", "numba", "sklearn"} & set(errors.split())


@linux_only
def test_a_vast_declared_count_is_refused_within_a_gigabyte(tmp_path):
    cap = "r.setrlimit(r.RLIMIT_DATA, (2**30, 2**30))"
    status, errors = ending(start("info", put(tmp_path, "h.hgr", "0 1e12"), before=cap))
    assert (status, "over the limit" in errors) == (2, True)


@linux_only
def test_a_full_disk_a_closed_pipe_and_an_interrupt(tmp_path):
    source = put(tmp_path, "e.txt", "".join(f"{i},{i + 1}\n" for i in range(50_000)))
    out = put(tmp_path, "out.csv", "old")
    full = start("convert", source, out, before="r.setrlimit(r.RLIMIT_FSIZE, (10**5, 10**5))")
    assert ending(full) == (1, f"Error: {out}: File too large")
    assert (sorted(tmp_path.iterdir()), out.read_text()) == ([source, out], "old")

    closed = start("convert", source, "-", stdout=subprocess.PIPE)
    closed.stdout.read(10)
    closed.stdout.close()
    assert ending(closed) == (1, "")

    interrupted = start("convert", source, "-", stdout=subprocess.PIPE)
    interrupted.stdout.read(10)
    interrupted.send_signal(signal.SIGINT)
    errors = interrupted.communicate(timeout=60)[1].decode()
    assert (interrupted.returncode != 0, "Traceback" in errors) == (True, False)
