import zipfile

import openpyxl
import pytest
import xlsxwriter
import xlwt

from tests.outlines import extracted, names, pointers
from tests.sales import workbook

CSV = "地区,amount,day\n北京市,12.5,2024-01-02\n上海市,7,2024-01-03\n广州市,9,2024-01-04\n"
SAVED = {
    "clean": CSV.encode(),
    "mark": CSV.encode("utf-8-sig"),
    "gbk": CSV.encode("gbk"),
    "utf-16 with tabs": CSV.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "semicolons and decimal commas": CSV.replace(",", ";").replace("12.5", "12,5").encode(),
    "declared": f"sep=|\n{CSV.replace(',', '|')}".encode(),
    "spaces": CSV.replace(",", " ").encode(),
    "title": f"Sales, by region\n\n{CSV}".encode(),
    "padded title and empty rows": f"Sales,,\n,,\n{CSV},,\n".encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_csv_file_reads_the_same_however_it_was_saved(way):
    assert (
        extracted("a.CSV", SAVED[way]).text == "column 地区: text\ncolumn amount: number\ncolumn day: date\n"
    )


def test_a_row_of_data_is_not_taken_for_a_header():
    assert extracted("a.csv", "Ann,41\nBo,7\n").text == "2 columns without a header\n"
    assert names(extracted("a.csv", "land,2020,2021\nPeru,3,4\n")) == ["land", "2020", "2021"]


def test_json_data_is_kept_as_its_fields():
    row = '{"user": {"name": "Ann"}, "age": 41}'
    outline = "column user: object\n  column user.name: text\ncolumn age: number\n"

    assert extracted("a.jsonl", f"{row}\n\n{row}\n{row[:9]}").text == outline
    assert extracted("data/a.json", f"[{row}]").text == outline


def test_formulas_link_columns_through_quoted_sheets_names_and_other_workbooks(tmp_path):
    sheets = {
        "销售 Q1's": [["Sales in 2024"], [], ["地区", "金额"], ["北京", 3], ["上海", 4]],
        "Out": [
            ["sum", "named", "text", "far"],
            ["=SUM('销售 Q1''s'!B:B)", "=Rate*A2", '="Out!A1"', "='[plan.xlsx]Plan'!A1"],
        ],
    }

    found = extracted(workbook(tmp_path / "a.XLSX", sheets, [("Rate", "='销售 Q1''s'!$B$4")]))

    assert pointers(found) == {
        "Out.sum formula_depends_on .#column:销售 Q1's.金额",
        "Out.named formula_depends_on .#range:Rate",
        "Out.named formula_depends_on .#column:Out.sum",
        "Out.far formula_depends_on plan.xlsx#sheet:Plan",
        "Rate formula_depends_on .#column:销售 Q1's.金额",
    }
    assert "北京" not in found.text


def rewrite(file, member, change):
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, change(data) if name == member else data)


def test_a_shared_formula_counts_for_each_column_that_it_fills(tmp_path):
    file = workbook(tmp_path / "a.xlsx", {"In": [["a", "b"], [1, 2]], "Out": [["x", "y"], ["=In!A2", "=0"]]})
    shared = {b"<f>In": b'<f t="shared" ref="A2:B2" si="0">In', b"<f>0</f>": b'<f t="shared" si="0"/>'}
    for old, new in shared.items():
        rewrite(file, "xl/worksheets/sheet2.xml", lambda data, old=old, new=new: data.replace(old, new))

    assert "Out.y formula_depends_on .#column:In.b" in pointers(extracted(file))


def test_a_structured_reference_names_its_column(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsm") as book:
        columns = [{"header": "item"}, {"header": "price"}]
        book.add_worksheet("In").add_table(
            "A1:B2", {"name": "Prices", "columns": columns, "data": [["tea", 3]]}
        )
        book.add_worksheet("Out").write("A1", "=SUM(Prices[price])")

    assert "Out formula_depends_on .#column:In.price" in pointers(extracted(tmp_path / "a.xlsm"))


def test_a_linked_workbook_is_found_by_its_number(tmp_path):
    from openpyxl.packaging.relationship import Relationship
    from openpyxl.workbook.external_link.external import ExternalBook, ExternalLink

    book, link = openpyxl.Workbook(), ExternalLink(ExternalBook(id="rId1"))
    link.file_link = Relationship(type="externalLinkPath", Target="the%20plan.xlsx", TargetMode="External")
    book._external_links.append(link)
    book.active["A1"] = "=[1]Plan!B2"
    book.save(tmp_path / "a.xlsx")

    assert pointers(extracted(tmp_path / "a.xlsx")) == {"Sheet formula_depends_on the plan.xlsx#sheet:Plan"}


def test_an_old_workbook_has_columns_and_formulas(tmp_path):
    book = xlwt.Workbook()
    for title, rows in {
        "原始 1": [["item", "price"], ["tea", 3]],
        "Out": [["total"], [xlwt.Formula("SUM('原始 1'!B2:B9)")]],
    }.items():
        book.add_sheet(title)
        for number, row in enumerate(rows):
            for place, value in enumerate(row):
                book.get_sheet(title).write(number, place, value)
    book.save(tmp_path / "a.xls")

    assert pointers(extracted(tmp_path / "a.xls")) == {"Out.total formula_depends_on .#column:原始 1.price"}


def test_an_open_document_has_columns_and_formulas(tmp_path):
    def table(name, *rows):
        inside = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
        return f'<table:table table:name="{name}">{inside}</table:table>'

    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>".format
    gap = '<table:table-cell table:number-columns-repeated="2"/>'
    formula = "<table:table-cell table:formula=\"of:=SUM([$'In 1'.D2:.D9])\"/>"
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        tables = table("In 1", gap + cell("item") + cell("price"), gap + cell("tea") + cell(3))
        archive.writestr(
            "content.xml", f"<office:body>{tables}{table('Out', cell('total'), formula)}</office:body>"
        )

    assert pointers(extracted(tmp_path / "a.ods")) == {"Out.total formula_depends_on .#column:In 1.price"}


def test_a_bad_workbook_gives_its_reason(tmp_path):
    file = workbook(tmp_path / "a.xlsx", {"In": [["a"]]})
    whole = file.read_bytes()
    rewrite(
        file,
        "xl/sharedStrings.xml",
        lambda data: data.replace(b"<sst", b'<!DOCTYPE s [<!ENTITY e "x">]><sst'),
    )

    assert "truncated" in extracted("a.xlsx", whole[:900]).problem
    assert (
        "encrypted"
        in extracted("a.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")).problem
    )
    assert extracted(file).problem and not names(extracted(file))
