"""Turning what staff paste, and what a mailbox holds, into a message."""

import base64
import tracemalloc
from contextlib import suppress
from email.message import EmailMessage
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from woo_assist.errors import InvalidInput
from woo_assist.html_text import html_text
from woo_assist.tickets.clues import clues_in
from woo_assist.tickets.message import MAX_TEXT, Mail, read_mail, read_message
from woo_assist.tickets.mime import GUESSED

MAILS = Path(__file__).with_name("mails")
HEAD = b"From: ann@example.com\nMIME-Version: 1.0\n"
JPEG = b"\xff\xd8\xff\xe0 a photo"


def saved(name):
    return read_message((MAILS / name).read_bytes())


def multipart(kind, *parts, boundary=b"b"):
    body = b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts)
    return b"Content-Type: multipart/%s; boundary=%s\n\n%s--%s--" % (kind, boundary, body, boundary)


@pytest.mark.parametrize(
    ("name", "writer", "words"),
    [
        ("iphone-text-photo-text.eml", "ann@example.com", "how it arrived:\n\nThis is order 1017."),
        ("label-iso-8859-1.eml", "ann@example.com", "I’d like €5 back"),
        ("label-iso-8859-8-i.eml", "ann@example.com", "הזמנה 1042"),
        (
            "outlook-saveas-cp1252.txt",
            "jose.garcia@example.com",
            "¿dónde está mi pedido no 1043? Envíenlo a Calle Peñón",
        ),
        ("broken-replyto.eml", "ann@example.com", "order 1042"),
        ("unclosed-p.html", "ann@example.com", "line\n\nline"),
        ("google-group.eml", "ann@example.com", "has order 1042 been sent"),
    ],
)
def test_saved_mails_are_read_as_their_writers_saw_them(name, writer, words):
    message = saved(name)
    assert (message.writer(), message.reply_to) == (writer, writer)
    assert words in message.body


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("gb2312", "gbk", "朱镕基的订单"),
        ("ks_c_5601-1987", "cp949", "똠방 주문"),
        ("iso-2022-jp", "iso2022_jp", "注文です"),
        ("us-ascii", "utf-8", "Grüße"),
        ("us-ascii", "cp1252", "Grüße"),
        ("nonesuch", "utf-8", "Grüße"),
    ],
)
def test_a_label_is_read_as_browsers_read_it(label, encoding, text):
    encoded = text.encode(encoding)
    subject = b"Subject: =?%s?B?%s?=\n" % (label.encode(), base64.b64encode(encoded))
    message = read_message(HEAD + subject + b"Content-Type: text/plain; charset=%s\n\n%s" % (label.encode(), encoded))
    assert (message.subject, message.body) == (text, text)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8", "¿¡é§¶ ±±±"),
        ("utf-16", "Grüße"),
        ("cp1252", "I’d like £5 back on order 1042"),
        ("cp1252", "Où est ma commande n° 1042 ? Merci, Zoë"),
        ("cp1251", "Где мой заказ 1042? Спасибо"),
        ("cp932", "注文1042はどこですか。よろしくお願いします"),
    ],
)
def test_a_file_with_no_label(encoding, text):
    assert read_message(text.encode(encoding)).text == (text if "utf" in encoding else f"{text}\n\n{GUESSED}")


def test_pasted_text_is_text_already():
    head = "From: Zoë <zoe@example.com>\nContent-Type: text/plain; charset=iso-8859-1\n"
    assert read_message(f"{head}\nGrüße, 5 €").text == "From: Zoë <zoe@example.com>\n\nGrüße, 5 €"
    assert read_message(f"{head}Content-Transfer-Encoding: quoted-printable\n\nGr=FC=DFe").body == "Grüße"
    for prose in ("Order: 1042\nContent-Type: image/png\n\nis the error", "It says\nContent-Type: x\nFrom: the server"):
        assert read_message(prose).text == prose


def test_unseen_marks_go_but_for_those_that_join_letters():
    assert read_message("１0\u200d4\u202e2 👩‍🎨 می‌خواهم").text == "1042 👩‍🎨 می‌خواهم"


def test_any_line_ending_is_read():
    source = (MAILS / "iphone-text-photo-text.eml").read_bytes()
    assert len({read_message(ending.join(source.splitlines())).text for ending in (b"\n", b"\r\n", b"\r")}) == 1


def test_the_first_line_of_an_mbox_is_skipped():
    source = "From ann@example.com Thu Dec 31 10:00:00 2026\nFrom: Ann <ann@example.com>\nSubject: Hi\n\nOrder 1042"
    assert [read_message(each).author for each in (source, source.encode())] == ["ann@example.com"] * 2


def test_photos_and_files_are_kept_from_every_branch_and_the_text_is_read_once():
    photo = b"Content-Type: image/jpeg; name=a.jpg\nContent-Transfer-Encoding: base64\n\n" + base64.b64encode(JPEG)
    html = multipart(b"related", b"Content-Type: text/html\n\n<p>Broken", photo, boundary=b"r")
    message = read_message(
        HEAD
        + multipart(
            b"mixed",
            multipart(b"alternative", b"\nBroken", html, boundary=b"a"),
            b"Content-Disposition: attachment; filename=ATT00001.txt\n\nOrder 1017",
            b"Content-Disposition: attachment; filename*=utf-8''..%2FRe%C3%A7u.txt\n\nA receipt",
            b"Content-Type: application/octet-stream; name=B.PNG\n\nA picture",
        )
    )
    assert message.body == "Broken\n\nOrder 1017"
    assert [(each.name, each.content_type) for each in message.attachments] == [
        ("a.jpg", "image/jpeg"),
        ("Reçu.txt", "text/plain"),
        ("B.PNG", "image/png"),
    ]
    assert message.attachments[0].content == JPEG


@pytest.mark.parametrize(
    ("source", "body"),
    [
        (multipart(b"alternative", b"\n ", b"Content-Type: text/html\n\n<p>Order 1042"), "Order 1042"),
        (b"Content-Transfer-Encoding:\n base64 \n\n" + base64.b64encode(b"Order 1042"), "Order 1042"),
        (b"Content-Type: multipart/mixed; boundary=lost\n\nOrder 1042", "Order 1042"),
        (b"Content-Type: text/plain; format=flowed; delsp=yes\n\nOrder 10 \n42\n-- \nAnn", "Order 1042\n-- \nAnn"),
        (
            b"Content-Type: text/html\n\n<img src='data:image/png;base64," + b"A" * 600_000 + b"'>Order 1042",
            "Order 1042",
        ),
    ],
    ids=["empty plain part", "spaced encoding", "lost boundary", "flowed", "picture in the markup"],
)
def test_no_text_is_lost(source, body):
    assert read_message(HEAD + source).body == body


def test_the_limit_on_html_is_for_all_parts_together():
    parts = [b"Content-Type: text/html\n\n<!--%s-->%d" % (b"x" * 300_000, number) for number in (1, 2)]
    body = read_message(HEAD + multipart(b"mixed", *parts, b"\nOrder 1042")).body
    assert body == "1\n\n[The rest of this HTML is too long, and was not read.]\n\nOrder 1042"


def test_who_wrote_it_and_who_would_receive_a_reply():
    form = saved("cf7.eml")
    assert (form.author, form.writer(["owner@example.com"]), form.reply_to) == (
        "owner@example.com",
        "ann@example.com",
        "ann@example.com",
    )
    stranger = read_message("From: eve@example.net\nReply-To: Ann Lee <ann@example.com>\n\nHi")
    assert (stranger.writer(), stranger.reply_to, stranger.name) == ("eve@example.net", "ann@example.com", "Ann Lee")
    assert read_mail(b"From: " + b" x" * 1992 + b" ann@example.com.evil.example\n\nHi").author == ""


@pytest.mark.parametrize(
    ("written", "address"),
    [
        ("Tom & Ann <tom&ann@example.com>", "tom&ann@example.com"),
        ("eve+=ann@example.com", "eve+=ann@example.com"),
        (f"{'e' * 70}'ann@example.com", ""),
        ("'ann@example.com'", "ann@example.com"),
        ("**Ann Lee [mailto:ann@example.com]**", "ann@example.com"),
    ],
)
def test_the_end_of_one_address_is_never_taken_for_another(written, address):
    assert read_message(f"From: {written}\n\nHi").reply_to == address


def test_thread_ids():
    message = read_mail(HEAD + b"Message-ID: <c@x>\nIn-Reply-To: <b@x> (Ann)\nReferences: <a@x>\n <b@x>\n\nHi")
    assert (message.message_id, message.thread) == ("<c@x>", ("<b@x>", "<a@x>"))


def test_html_as_text():
    markup = (
        "<style>p{}</style><h2>Returns</h2><ol><li>Pack <b>it</b><li><p>Post it</ol><ul><li>Free</ul>"
        "<table><tr><td>Mug<td>9.00<tr><td>Tee</table>a<br>b<blockquote>Earlier<br>words</blockquote>"
    )
    assert (
        html_text(markup)
        == "## Returns\n\n1. Pack it\n\n2. Post it\n\n- Free\n\nMug 9.00\nTee\na\nb\n\n> Earlier\n> words"
    )


def nested(depth):
    return HEAD + b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (at, at) for at in range(depth))


HOSTILE = {
    "stacked accents": (("a" + "\u0301\u0316" * 50_000).encode(), None),
    "long subject": (HEAD + b"Subject: " + b"=?utf-8?q?a?= " * 15_000 + b"\n\nHi", None),
    "long address": (b"MIME-Version: 1.0\nFrom: " + b"(" * 200_000 + b"\n\nHi", None),
    "long URL": (b"https://" + b"a" * 20_000, None),
    "unclosed tags": (b"<p>Hi " + b"<a " * 7000, None),
    "deep HTML": (b"<p>" + b"<font>" * 40_000 + b"</b>" * 40_000, "1,000 levels"),
    "deep parts": (nested(1200), "20 deep"),
    "many parts": (HEAD + multipart(b"mixed", *[b"\nHi"] * 5000), "200 parts"),
    "many headers": (HEAD + b"X: y\n" * 50_000, "2,000 headers"),
    "many lines": (HEAD + b"\n" * 2_000_000 + b"Hi", "500,000 lines"),
    "too large": (b"a" * (10 * 2**20 + 1), "over 10 MB"),
}


def read_whole(pasted):
    message = read_message(pasted)
    mail = Mail.of(message.text)
    return message, message.writer(), message.name, message.thread, mail.forwarded(), clues_in(mail.own_words())


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_input_is_read_in_little_memory_or_refused_by_a_named_limit(name):
    pasted, limit = HOSTILE[name]
    tracemalloc.start()
    try:
        if limit:
            with pytest.raises(InvalidInput, match=limit):
                read_whole(pasted)
        else:
            assert read_whole(pasted)[0].text
        assert tracemalloc.get_traced_memory()[1] < 50 * 2**20
    finally:
        tracemalloc.stop()


PIECES = [
    *(b"\n", b"\r\n", b"\n\n", b" ", b"\0", b"\xff", b"\xc3", b'"', b"<", b">", b"(", b";", b"=", b"*", b"'", b"--b\n"),
    *(b"From: ", b"Reply-To: ", b"Subject: ", b"ann@example.com", b"=?utf-8?b?", b"=?x?q?", b"?=", b"<p>", b"</ol>"),
    *(b"Content-Type: ", b"multipart/mixed; boundary=b", b"message/rfc822", b"message/delivery-status", b"text/html"),
    *(b"; charset=", b"utf-16", b"; name*=", b"; name*0=", b"Content-Transfer-Encoding: ", b"base64", b"uuencode"),
]


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=3), max_size=40).map(b"".join), st.booleans())
def test_anything_is_read_or_refused(noise, is_mail):
    pasted = HEAD * is_mail + noise
    for each in (pasted, pasted.decode(errors="replace")):
        with suppress(InvalidInput):
            text = read_whole(each)[0].text
            assert 0 < len(text) < MAX_TEXT + 100 and b"\0" not in text.encode()


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    st.lists(st.text("abc äß€注1042=", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=4),
    st.sampled_from(["base64", "quoted-printable", "8bit"]),
    st.sampled_from(["utf-8", "gb18030"]),
)
def test_every_text_between_photos_is_read(texts, transfer, charset):
    mail = EmailMessage()
    mail["From"] = "ann@example.com"
    for text in texts:
        mail.add_attachment(text, charset=charset, cte=transfer, disposition="inline")
        mail.add_attachment(JPEG, "image", "jpeg", disposition="inline")
    message = read_message(mail.as_bytes())
    assert (message.body, len(message.attachments)) == ("\n\n".join(texts), len(texts))
