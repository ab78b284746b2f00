"""Customer accounts."""

import pytest


@pytest.fixture
def account(goods):
    email = f"baker.{goods.tag}@example.com"
    names = {"first_name": "Tom & Jo", "last_name": f"Smith{goods.tag}"}
    return goods.make("customers", email=email, username=f"tj{goods.tag}", **names, billing={"email": email})


def test_guests_and_other_roles_are_not_listed(api, admin, order):
    assert api.ids("customers", email=order["billing"]["email"], role="all") == []
    (owner, *_) = admin.read("customers", role="administrator")
    assert api.ids("customers", email=owner["email"]) == []
    assert api.read("customers", email=owner["email"].upper(), role="all")[0]["role"] == "administrator"
    assert api.get("customers?email=smith").status_code == 400


def test_search_misses_first_and_last_names(api, goods, account):
    assert api.ids("customers", search=f"baker.{goods.tag}") == [account["id"]]
    assert api.ids("customers", search=f"Smith{goods.tag}") == []
    assert api.read("customers", search=f"tj{goods.tag}")[0]["first_name"] == "Tom &amp; Jo"


def test_a_new_email_tells_the_old_address_and_leaves_billing_and_orders(api, goods, account, buy, mail_to):
    path, new = f"customers/{account['id']}", f"new.{goods.tag}@example.com"
    order, other = buy(customer_id=account["id"]), goods.make("customers", email=f"other.{goods.tag}@example.com")
    mails = len(mail_to(account["email"]))
    assert api.put(path, json={"email": other["email"]}).status_code == 400
    assert api.change(path, email=new, shipping={"city": "Reno"})["billing"]["email"] == account["email"]
    assert (len(mail_to(account["email"])), mail_to(new)) == (mails + 1, [])
    assert api.read(f"orders/{order['id']}")["shipping"]["city"] == "Fresno"


def test_create_and_delete(api, goods):
    path = f"customers/{api.create('customers', email=f'{goods.tag}@example.com')['id']}"
    assert api.delete(path).status_code == 501
    assert api.delete(f"{path}?force=true").json()["username"] == goods.tag
    assert api.get(path).status_code == 404
