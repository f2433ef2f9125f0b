import pytest
from samples import PETS, put

import hyperweft as hw
from hyperweft.io.formats import read_table
from hyperweft.io.options import ReadOptions

HEADER, BODY = PETS.split("\n", 1)


def cells(folder, text, name="t.csv", **options):
    table = read_table(put(folder, name, text), ReadOptions(**options))
    return {name: column.to_pylist() for name, column in table.columns.items()}


def each_line(form):
    return "".join(f"{form(line)}\n" for line in PETS.splitlines())


SAVED = {
    "semicolons": PETS.replace(",", ";"),
    "tabs": PETS.replace(",", "\t"),
    "bars": PETS.replace(",", "|"),
    "declared separator": "sep=;\n" + PETS.replace(",", ";"),
    "spaces around cells": PETS.replace(",", " , "),
    "spaces around quotes": each_line(lambda row: " , ".join(f'"{c}"' for c in row.split(","))),
    "blank rows": "\n\n" + PETS.replace("\nTom", "\n\n,,,\n  \nTom") + "\n\n",
    "title": "Pets, 2024\n\n" + PETS,
    "padded title": "Our pets,,,\n" + PETS,
    "padded title of two cells": "Exported,1 May,,\n" + PETS,
    "empty columns": each_line(lambda row: f",{row},,"),
    "spare separators in rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "spare separator in the header": HEADER + ",\n" + BODY,
    "repeated header": PETS.replace("\nTom", f"\n{HEADER}\nTom"),
    "no last line feed": PETS.rstrip(),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(tmp_path, form):
    expected = dict(
        zip(
            HEADER.split(","),
            map(list, zip(*(r.split(",") for r in BODY.split()), strict=True)),
            strict=True,
        )
    )
    assert cells(tmp_path, SAVED[form]) == expected


def test_decimal_commas_give_the_same_hypergraph(tmp_path):
    text = "x,y\n" + "".join(f"{i * 1.25},{i % 3}\n" for i in range(40))
    clean = hw.read(put(tmp_path, "a.csv", text))
    local = hw.read(put(tmp_path, "b.csv", text.replace(",", ";").replace(".", ",")))
    assert clean.table.columns[0].kind == "number"
    assert (clean.incidence != local.incidence).nnz == 0


def test_rows_and_columns_are_read_as_they_are(tmp_path):
    put(tmp_path, "d1.csv", "other\nfile\n")
    read = cells(tmp_path, 'a,A,a\n#1,NA,"x, ""y""\nz"\n007,None,\n', "d[1].csv")
    assert read == {"a": ["#1", "007"], "A": ["NA", "None"], "a (3)": ['x, "y"\nz', ""]}


def test_na_and_none_are_values(tmp_path):
    h = hw.read(put(tmp_path, "t.csv", "c,d\nNA,x\nNone,x\nNA,y\n"))
    assert h.members(hw.TableEdge("c", "NA")).tolist() == [0, 2]


def test_data_files_have_no_header(tmp_path):
    assert cells(tmp_path, "a  b\n c d\n", "t.data") == {"1": ["a", "c"], "2": ["b", "d"]}
    assert cells(tmp_path, "a,b\nc,d\n", "t.data", header=True) == {"a": ["c"], "b": ["d"]}


def test_a_first_row_of_data_is_not_taken_for_a_header(tmp_path):
    with pytest.raises(hw.FormatError, match=r"line 1: .*--no-header"):
        cells(tmp_path, BODY)
    assert len(cells(tmp_path, BODY, header=False)["1"]) == 6
    assert len(cells(tmp_path, BODY, header=True)["Rex"]) == 5
    assert list(cells(tmp_path, "0,1,2\n0,1,1\n1,0,1\n")) == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (" \n,,\n", "empty"),
        ("a,b\n", "no rows"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3: this row has 2 cells"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3: this row has 3 cells"),
        ('a,b\n1,"2\n3,4\n5,6\n', "line 2: the quotation marks"),
        ("a,b\n\0\0\0\n", "not text"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(hw.FormatError, match=message):
        cells(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("item,cost\ntea,1\njam,2\nTotal,3\n", "Kept aside 1 row"),
        ("vertex,edge,remark\na,x,\nb,x,new\n", "say --vertex and --edge"),
    ],
)
def test_what_may_be_misread_is_reported(tmp_path, text, note):
    assert note in " ".join(hw.read(put(tmp_path, "t.csv", text)).notes)
