import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lodemap.ingest.text import decode, decode_exactly, is_binary

CHINESE = "# 计算订单总价\ndef total(order):\n    return 1\n"
WESTERN = "# Größe, café, ação, AÇÃO, ½ °C\ndef total(order):\n    return 1\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((CHINESE, e) for e in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gbk")),
        ("x = 1  # 价格\n", "gbk"),
        (WESTERN, "latin-1"),
        ("name = 'José'\n", "latin-1"),
        ("# She said “it costs 5 €” – and left.\n", "cp1252"),
        ("# 주문의 합계 금액을 계산합니다.\nx = 1\n", "euc-kr"),
        ("이름,금액\n홍길동,1\n", "euc-kr"),
        ("# 計算訂單的總金額。\nx = 1\n", "big5"),
        *((short, "utf-8") for short in ("", "é", "✓ ok", "½°", "open(f, encoding='latin-1')  # 价格\n")),
        ("# Функция считает общую стоимость заказа и возвращает её\nx = 1\n", "cp1251"),
        ("# 注文の合計金額を計算して返します。\nx = 1\n", "cp932"),
    ],
)
def test_text_reads_the_same_however_it_was_saved(text, encoding, line_end):
    content = text.replace("\n", line_end).encode(encoding)
    assert not is_binary(content)
    assert decode(content) == text


@pytest.mark.parametrize("damage", [b"\xe5\xa5", b"\xe5\xa5\n", b"# caf\xe9\n", b"# it\x92s\n"])
@pytest.mark.parametrize("text", [CHINESE, WESTERN, "# 会话过期的处理\ndef total(order):\n    return 1\n"])
def test_a_stray_byte_leaves_the_code_readable(text, damage):
    assert "\ndef total(order):\n    return 1\n" in decode(text.encode() + damage)


def test_only_line_ends_start_lines():
    assert decode("a\fb\u2028c\rd\r\ne\x85f\n".encode()).split("\n") == ["a\fb\u2028c\rd", "e\x85f", ""]


def test_a_stray_nul_does_not_make_text_binary():
    content = b"separator = '\0'\n"
    assert (is_binary(content), decode(content)) == (False, "separator = ' '\n")


@pytest.mark.parametrize(
    "content",
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", bytes(100), b"\x01\0\x02\0" * 50, codecs.BOM_UTF16_LE + b"a\0\0\0b\0"],
)
def test_binary_content_is_known_as_such(content):
    assert is_binary(content)


@given(st.sampled_from([b"", codecs.BOM_UTF16_LE, b"# coding: utf-7\n", b"# coding: hex\n"]), st.binary())
def test_any_bytes_become_storable_text(start, content):
    assert b"\r\n" not in decode(start + content).encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_words_that_are_kept_are_read_by_their_mark(encoding):
    assert decode_exactly("\ufeff退款 café\r\nnext\r\n".encode(encoding)) == "退款 café\nnext\n"


def test_what_is_no_text_is_not_kept_as_words():
    assert decode_exactly(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR") is None
