"""Tests of table layout and dialect inference."""

import pytest

from imgquant import InputError
from imgquant.tables.reader import read_table


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffname,x,y\r\na,1.5,1200\r\nb,-2,4\r\n",
        "name;x;y\na;1,5;1200\nb;-2;4",
        "name;x;y\na;1,50;1.200,00\nb;-2;4",
        "name\tx\ty\n\na\t1.5\t1 200\n\t\t\nb\t\u22122\t4\n\n",
        "Survey of May,,\n,,\nname,x,y\na,1.5,1200\nb,-2,4\n,,\n",
        'sep=,\n"name","x","y",\n"a", "1.5","$1,200",\n"b","(2)","4",\n',
        ",x,y\n0,1.5,1.2e3\n1,-2,4",
        "a,1.5,1200\nb,-2,4",
        "name,x,y\n# 1 Store,1.5,1200\n# 2 Store,-2,4",
        "# Exported on Monday\nname,x,y,cluster\na,1.5,1200,1\nb,-2,4,2",
        "name,2019,2020\na,1.5,1200\nb,-2,4",
    ],
)
def test_spreadsheet_dialects_give_the_same_values(text):
    assert read_table(text.encode()).values.tolist() == [[1.5, 1200], [-2, 4]]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("n,x,y\na,1,2\nb,,4\nc,5,6", r"row 2 \('b', line 3\), column 'x': the value is missing"),
        ("n,x,y\na,NA,NA\nb,3,4\nc,5,6", "row 1 .* 'NA' is not a number"),
        ("x,y\n1,2\n3,four\n5,6", "column 'y': 'four' is not a number"),
        ("x,y\n1,2\n3,nan\n5,6", "'nan' is not a number"),
        ("x,y\n1,2\n3\n5,6", "line 3.*missing"),
        ("x,y\n1,2\n3,4,5\n5,6", "line 3 has 3 cells"),
        ("x;y\n1,234;2\n3;4", "could be 1234 or 1.234"),
        ("2019,2020\n1,2\n3,4", "could be a header"),
        ("n,x\na,1\nb,2\nTotal,3\n", "summary"),
        ("n,x\na,1\nb,2\nTotal,3\n,\n,\n,\n,\n,\n", "summary"),
        ("n,m,x\n1,a,1\n2,b,2\n,Total,3\n", "summary"),
        ("country,2000,2005\nA,1,2\nB,3,4\nC,5,7", "could be a header"),
        ("sample,400,450,500\nA,0.1,0.5,0.2\nB,0.3,0.4,0.8", "could be a header"),
        ("NO,1,2\nSE,3,4\nDK,5,7", "could be a header"),
        ("x,lead\n1,<0.1\n2,<0.1\n3,0.4", "'<0.1' is not a number"),
        ("1,5\n2,5\n7,25", "one number or two"),
        ("1 200\n2 300", "one number or two"),
        ("x,y\n", "no rows"),
        ("", "empty"),
    ],
)
def test_invalid_or_ambiguous_table_is_rejected_with_the_cause(text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_table(text.encode())


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_excel_encodings_are_decoded(encoding):
    table = read_table("Größe;Preis\r\nMüller;5 €\r\nZoë;7,5 €\r\n".encode(encoding))
    assert table.source.header[0] == "Größe"
    assert table.row_names == ["Müller", "Zoë"]
    assert table.values.tolist() == [[5], [7.5]]


@pytest.mark.parametrize(
    ("data", "decimal", "expected"),
    [
        (b"x\n1,5\n2,5", None, [[1.5], [2.5]]),
        (b"1,5\n2,5", ",", [[1.5], [2.5]]),
        (b"1,5\n2,5", ".", [[1, 5], [2, 5]]),
    ],
)
def test_header_or_decimal_option_resolves_an_ambiguous_comma(data, decimal, expected):
    assert read_table(data, decimal=decimal).values.tolist() == expected


@pytest.mark.parametrize("row_count", [3, 30_000])
@pytest.mark.parametrize(
    "rows", ['1,2,"b\n', '1,2,"b\n3,4,c\n5,6,"d\n', '"1,2,b\n'], ids=["last cell", "two quotes", "first cell"]
)
def test_unclosed_quote_is_rejected_with_its_line(rows, row_count):
    text = "x,y,name\n0,1,a\n" + rows + "7,8,e\n" * row_count
    with pytest.raises(InputError, match="line 3 has a quote that is never closed"):
        read_table(text.encode())


def test_unclosed_quote_on_the_last_line_is_rejected():
    with pytest.raises(InputError, match="line 3 has a quote"):
        read_table(b'x,name\n1,a\n2,"b')


def test_multiline_cells_and_inch_marks_are_read():
    table = read_table(b'name,x\n"two\nlines",1\n5" nail,2\n"comma,",3\n')
    assert table.row_names == ["two\nlines", '5" nail', "comma,"]


@pytest.mark.parametrize("row_count", [4, 500])
@pytest.mark.parametrize(
    ("above", "below"), [("Total,9,9\n", ""), ("", "Total,9,9\nSource: a survey\nProvisional\nRevised\nIn tonnes\n")]
)
def test_total_row_is_rejected_first_or_before_footnotes(above, below, row_count):
    body = "".join(f"row {index},{index},1\n" for index in range(row_count))
    with pytest.raises(InputError, match="'Total' is a summary"):
        read_table(f"name,x,y\n{above}{body}{below}".encode(), skip_missing=True)


def test_repeated_label_in_the_first_row_is_a_category():
    table = read_table(b"rating,x\nAverage,1\nGood,2\nAverage,3\nPoor,4\nGood,5\nPoor,6\n")
    assert len(table.values) == 6


@pytest.mark.parametrize("row_count", [10, 10_000])
def test_repeated_numeric_header_is_not_a_data_row(row_count):
    export = "2019,2020\n" + "1.5,2.5\n" * row_count
    assert len(read_table(2 * export.encode(), header=True).values) == 2 * row_count


def test_assumed_encoding_is_noted():
    [note] = read_table("name,x\nŁódź,1\nBrno,2\n".encode("cp1250")).source.notes
    assert "Windows-1252 was assumed" in note


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_encoding_has_no_note(encoding):
    assert not read_table("name,x\nŁódź,1\nBrno,2\n".encode(encoding)).source.notes
