"""Customer accounts."""


def test_guests_and_other_roles_are_not_listed(api):
    assert api.ids("customers", email="ann@example.com", role="all") == []
    assert api.ids("customers", email="sam.taylor@example.com") == []
    assert api.read("customers", email="SAM.TAYLOR@example.com", role="all")[0]["role"] == "subscriber"
    assert api.get("customers?email=smith").status_code == 400


def test_search_misses_first_and_last_names(api):
    assert len(api.ids("customers", search="smith")) == 2
    assert api.ids("customers", search="John Smith") == []
    assert api.read("customers", search="baker")[0]["first_name"] == "Tom &amp; Jo"


def test_a_new_email_tells_the_old_address_and_leaves_billing_and_orders(store, api):
    assert api.put("customers/2", json={"email": "john.smith@example.com"}).status_code == 400
    customer = api.change("customers/2", email="new@example.com", shipping={"city": "Reno"})
    assert customer["billing"]["email"] == "jose.garcia@example.com"
    assert [email.to for email in store.emails()] == ["jose.garcia@example.com"]
    assert api.read("orders/1043")["shipping"]["city"] == "Oakland"


def test_create_and_delete(api):
    path = f"customers/{api.create('customers', email='harriet@example.com')['id']}"
    assert api.delete(path).status_code == 501
    assert api.delete(f"{path}?force=true").json()["username"] == "harriet"
    assert api.get(path).status_code == 404
