import datetime

import openpyxl
import pytest

from writerid.errors import WriteridError
from writerid.sources.references import table_labels
from writerid.sources.tables import read_table

CSV = "path,writer\na.png,0001\nb.png,José Núñez\n"
ROWS = [{"path": "a.png", "writer": "0001"}, {"path": "b.png", "writer": "José Núñez"}]


@pytest.fixture
def write(tmp_path):
    def write(content):
        path = tmp_path / "set" / "t.csv"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return write


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.encode("utf-8-sig"),
        CSV.encode("cp1252"),
        CSV.replace(",", "\t").encode("utf-16"),
        CSV.replace("\n", "\r"),
        "sep=;\r\n" + CSV.replace(",", ";").replace("\n", ";\r\n"),
        "Hands, 1850\n\n" + CSV.replace("path,writer", ' Path , "WRITER"') + ",\n \n",
        CSV.replace("é ", "e\u0301\xa0"),
    ],
)
def test_tables_as_people_save_them(write, content):
    table = read_table(write(content))
    assert table.header == ["path", "writer"]
    assert [row.cells for row in table.rows] == ROWS


@pytest.mark.parametrize("writer", ["换宾胯测" * 4, "محمد", "NA", "1.0", "=1+1"])
def test_labels_stay_text(write, writer):
    assert read_table(write(f"path,writer\na.png,{writer}")).rows[0].cells["writer"] == writer


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header row"),
        ("file,writer\na,b", "column named 'path'"),
        ("path,writer,Writer\na,b,c", "row 1: 2 columns are named 'writer'"),
        ("path,writer\n\na.png,Smith, John", "row 3: 3 cells"),
        ('path,writer\na.png,"Smith\nb.png,Jones', "row 2: a quote"),
        ("path,frame\na.tif,0", "row 2: '0' is not a frame"),
        ('path,region\na.tif,"1,2,3"', "row 2: '1,2,3' is not a region"),
        (b"PK\x03\x04 and no more", "not a readable workbook"),
    ],
)
def test_refusals_name_the_row_and_the_cause(write, content, cause):
    with pytest.raises(WriteridError, match=rf"t\.csv.*{cause}"):
        table_labels(write(content))


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    day = datetime.datetime(1950, 3, 4)
    for row in [
        ["Title"],
        [],
        ["Path", "Writer", "n"],
        ["a.png", "0001", 12],
        ["b.png", None, day],
    ]:
        sheet.append(row)
    sheet.merge_cells("B4:B5")
    book.save(tmp_path / "t.xlsx")
    assert [(row.number, *row.cells.values()) for row in read_table(f"{tmp_path}/t.xlsx").rows] == [
        (4, "a.png", "0001", "12"),
        (5, "b.png", "0001", "1950-03-04"),
    ]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(WriteridError, match="each have a 'path' column"):
        read_table(f"{tmp_path}/t.xlsx")


def test_labels_name_pages_by_path_or_by_id(write):
    url = write("path;frame;region;writer\n.\\v\\a.tif;2;1 2 3 4;x\nv/b.png;;;\n/far/v/c.png;;;y")
    first, second, third = table_labels(url, "n")
    assert (first[0][0], first[1]) == ("n/v/a.tif#2@1,2,3,4", {"writer": "x"})
    assert {"set/v/b.png", "v/b.png"} < set(second[0])
    assert second[1] == {"writer": ""}
    assert "v/c.png" in third[0]
    assert table_labels(write("page,writer\nn/a.tif#2,x")) == [(["n/a.tif#2"], {"writer": "x"})]


def test_labels_find_a_file_named_on_a_mac(write):
    ((ids, _),) = table_labels(write("path,writer\né.png,x"))
    assert "set/e\u0301.png" in ids


def test_a_region_may_be_a_place(write):
    ((ids, columns),) = table_labels(write("path,region\na.png,Bavaria"))
    assert (ids[0], columns) == ("set/a.png", {"region": "Bavaria"})
