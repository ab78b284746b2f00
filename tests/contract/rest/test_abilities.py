"""The Abilities API."""

import math

import pytest

ABILITIES = "/wp-abilities/v1/abilities"


@pytest.fixture(autouse=True)
def _test_abilities(admin):
    if admin.get(f"{ABILITIES}/loyalty/add-points").status_code == 404:
        pytest.skip("the store has no test abilities")


def test_a_rest_key_is_refused(api):
    assert api.get(ABILITIES).json()["code"] == "invalid_username"


def test_the_list_is_paged(admin):
    count = len(admin.read(ABILITIES, per_page=100))
    pages = math.ceil(count / 3)
    last = admin.get(ABILITIES, params={"per_page": 3, "page": pages})
    assert (last.headers["x-wp-totalpages"], len(last.json())) == (str(pages), count - 3 * (pages - 1))
    assert admin.read(f"{ABILITIES}/pickup/opening-hours")["input_schema"] == []
    assert admin.get(f"{ABILITIES}/pickup/nope/run").json()["code"] == "rest_ability_not_found"


def test_input_rules(admin):
    assert admin.read(f"{ABILITIES}/pickup/get-status/run")["running"]
    assert admin.get(f"{ABILITIES}/pickup/get-status/run?input=").json()["code"] == "ability_missing_input_schema"
    points = f"{ABILITIES}/loyalty/get-points/run"
    assert admin.get(points).json()["message"].endswith("input is not of type object.")
    unknown = admin.get(f"{points}?input[email]=ann@example.com&input[x]=1")
    assert unknown.json()["message"].endswith("x is not a valid property of Object.")


def test_a_write_can_be_read_back(admin):
    def points():
        return admin.get(f"{ABILITIES}/loyalty/get-points/run?input[email]=ann@example.com").json()["points"]

    before = points()
    admin.create(f"{ABILITIES}/loyalty/add-points/run", input={"email": "Ann@example.com", "points": 30})
    assert points() == before + 30


def test_each_ability_takes_one_method(admin, mug, order, path):
    wrong = {"loyalty/get-points": "POST", "loyalty/add-points": "GET", "woocommerce/product-delete": "POST"}
    assert {admin.request(method, f"{ABILITIES}/{name}/run").status_code for name, method in wrong.items()} == {405}
    admin.delete(f"{ABILITIES}/woocommerce/product-delete/run?input[id]={mug}").raise_for_status()
    assert admin.read(f"products/{mug}")["status"] == "trash"
    admin.create(f"{ABILITIES}/woocommerce/order-update-status/run", input={"id": order["id"], "status": "completed"})
    assert admin.read(path)["status"] == "completed"
