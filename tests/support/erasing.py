"""Looking for what is left of a customer."""

import json
import re

from tests.support.approvals import propose
from woo_assist.db.schema import METADATA

ANN = r"\bann\b|ms lee|555.?0142|486 alder|sycamore|annie|555.?0199|birch"


def dump(console):
    """Every row as text, by its table and key."""
    with console.services.db.read() as session:
        return {
            (table.name, tuple(row._mapping[key] for key in table.primary_key)): json.dumps(
                list(row), default=str, ensure_ascii=False
            )
            for table in METADATA.sorted_tables
            for row in session.connection().execute(table.select())
        }


def traces(console, pattern):
    around = re.compile(pattern, re.IGNORECASE)
    return [
        (table, text[max(found.start() - 60, 0) : found.end() + 30])
        for (table, _), text in dump(console).items()
        for found in around.finditer(text)
    ]


def traces_in_home(console, pattern):
    """The demo store's file is a store, which erasing leaves alone."""
    files = [each for each in console.services.environment.home.rglob("*") if each.is_file()]
    return [
        (file.name, found)
        for file in files
        if not file.name.startswith("demo-store")
        for found in re.findall(pattern.encode(), file.read_bytes(), re.IGNORECASE)
    ]


def talk(staff, *questions, conversation=None):
    turns = []
    for question in questions:
        turns.append(staff.chat.ask("shop", question, conversation))
        conversation = turns[-1].conversation_id
        assert turns[-1].outcome == "completed", turns[-1].text
    return turns


def applied(team, tool, **arguments):
    actions = team.as_user("admin").approvals
    proposal = actions.approve(propose(actions, tool, **arguments).id)
    assert proposal.state == "applied", proposal.detail
    return proposal


def anonymise(office, email):
    """As WooCommerce's own eraser leaves a guest's orders."""
    gone = {"first_name": "[deleted]", "last_name": "[deleted]", "address_1": "[deleted]", "phone": ""}
    for order in office.get("orders", search=email, per_page=100):
        if order["billing"]["email"] == email:
            office.put(f"orders/{order['id']}", billing=gone | {"email": "deleted@site.invalid"}, shipping=gone)
