"""No text can add a header or a recipient to a reply."""

from email import message_from_bytes, policy

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from woo_assist.clock import utc_now
from woo_assist.errors import InvalidInput
from woo_assist.mailboxes.composing import compose, envelope_address

LONG_ID = f"<{'a' * 120}@outlook.example>"
HEADERS = ["From", "To", "Subject", "Date", "Message-ID", "In-Reply-To", "References"]
HOSTILE = st.lists(
    st.sampled_from(["\r", "\n", "\u2028", "\x85", "Bcc: eve@example.net", ",", '"', "<", "é" * 40, " ", ".", "a" * 90])
    | st.sampled_from(["=?utf-8?q?=0D=0ABcc:_eve@example.net?=", "=", "?"]),
    max_size=8,
).map("".join)


@given(HOSTILE, HOSTILE, HOSTILE)
@example("Juniper, Trail & Co.", "Grüße", "Hi\n.\nBye")
def test_the_headers_are_always_ours(name, subject, text):
    ours = {"address": "help@juniper.example", "recipient": "ann@example.com", "mail_id": "<id@juniper.example>"}
    raw = compose(name=name, subject=subject, text=text, thread=["<a@x>", LONG_ID], now=utc_now(), **ours)
    mail = message_from_bytes(raw, policy=policy.default)
    assert [name for name in mail if not name.lower().startswith(("content-", "mime-"))] == HEADERS
    assert [each.addr_spec for name in ("From", "To") for each in mail[name].addresses] == [*ours.values()][:2]
    assert f"In-Reply-To: {LONG_ID}\r\n".encode() in raw and raw.isascii()
    assert mail.get_content().split() == text.split()


def test_a_recipient_is_one_address():
    assert envelope_address("ann@straße.example") == "ann@xn--strae-oqa.example"
    for wrong in ("ann@example.com\n", "ann@example.com, eve@example.net", "ann@example.com> NOTIFY=NEVER", ""):
        with pytest.raises(InvalidInput):
            envelope_address(wrong)
