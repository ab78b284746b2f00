import pytest

from woo_assist.erasing.terms import SearchedText, email_terms, name_terms, phone_terms, place_terms

CASES = {
    (name_terms, "Siobhán O'Brien"): {
        "SIOBHAN O’BRIEN rang": "[erased] rang",
        "Siobh\\u00e1n O&#8217;Brien rang": "[erased] rang",
        "Siobha\u0301n OBrien’s mug": "[erased]’s mug",
        "O'Brien, Siobhán: hi siobhán!": "[erased]: hi [erased]!",
        "Ticket from Siobhán O'B…": "Ticket from [erased]…",
    },
    (name_terms, "Ann Lee"): {
        "Ann M. Lee, Joann Leeds, Lee-Smith, fleece": "[erased], Joann Leeds, Lee-Smith, fleece",
        "Marcus Lee, marcus.lee@example.com and Ms Lee": "Marcus Lee, marcus.lee@example.com and Ms [erased]",
    },
    (name_terms, "Zoë Müller"): {"Frau Mueller": "Frau [erased]"},
    (name_terms, "May Price"): {"May may ask the price on 3 May 2026": "[erased] may ask the price on 3 May 2026"},
    (name_terms, "Jo Baker"): {"/find baker": "/find [erased]", "with “baker”, a baker": "with “[erased]”, a baker"},
    (name_terms, "伟 王"): {"王伟您好，汪维": "[erased]您好，汪维"},
    (name_terms, "Иван Петров"): {"ИВАН ПЕТРОВ, Ivan Petrov.": "[erased]."},
    (email_terms, "ann@example.com"): {
        "<ANN@example.com>. ?email=ann%40example.com": "<[erased]>. ?email=[erased]",
        "joann@example.com jo.ann@example.com ann@example.com.au": None,
        "Write to ann@exam…": "Write to [erased]…",
    },
    (phone_terms, "+1 503.555.0142"): {
        "(503) 555-0142; 15035550142; +1 503 555 0142; 555-0142": "[erased]; [erased]; [erased]; [erased]",
        "(212) 555-0142 and 94005035550142": None,
    },
    (phone_terms, "030 1234567"): {"+49 (0)30 123 45 67 or 030/1234567": "[erased] or [erased]"},
    (phone_terms, "+33 6 12 34 56 78"): {"06.12.34.56.78": "[erased]"},
    (place_terms, "486 Alder Street"): {"to 486 alder st. or 91 Alder Street": "to [erased]. or 91 Alder Street"},
    (place_terms, "Hauptstraße 5"): {"Hauptstr. 5, HAUPTSTRASSE 5": "[erased]"},
    (place_terms, "1042"): {"1042 Wien, #1042, 1042.50, 1042-01": "[erased] Wien, #1042, 1042.50, 1042-01"},
}
SPARED = [term for term in (*name_terms("Marcus Lee"), *place_terms("91 Alder Street")) if not term.is_vague]


@pytest.mark.parametrize(("terms", "detail"), CASES)
def test_a_detail_is_found_however_it_is_written(terms, detail):
    texts = CASES[terms, detail]
    assert {text: SearchedText(text).without(terms(detail), SPARED) for text in texts} == {
        text: left or text for text, left in texts.items()
    }
