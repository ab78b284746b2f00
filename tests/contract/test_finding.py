"""Finding people and orders, against what a store's search really does."""

from tests.support.orders import check_out, make_order, make_product, unique
from woo_assist.search.scanning import WORD_START
from woo_assist.woo.records import unescaped


def found(box, **arguments):
    return [int(reference.id) for reference in box.run("orders_list", **arguments).references]


def test_a_name_from_the_block_checkout_is_found_as_people_type_it(toolbox, store_url):
    name, firm = unique(), unique()
    product = make_product(toolbox, virtual=True)["id"]
    order = check_out(store_url, product, last_name=f"D'{name}", company=f"{firm} & Sons")
    for typed in (f"Erin D'{name}", f"d’{name}", f"D'{name}, Erin", f"{firm} & Sons", f"{firm}&Sons"):
        assert found(toolbox, search=typed) == [order], typed
        [person] = toolbox.run("customers_list", search=typed).structured["customers"]
        assert person["name"] == f"Erin D’{name}"


def test_a_no_break_space_anchors_a_search_at_the_start_of_a_word(toolbox, api):
    name = unique()
    own, _ = (make_order(toolbox, billing={"email": f"{start}{name}@example.org"})["id"] for start in ("", "ash"))
    assert len(api.ids("orders", search=f" {name}@example.org")) == 2
    assert api.ids("orders", search=f"{WORD_START}{name}@example.org") == [own]


def test_everything_in_a_category_is_listed(toolbox, api):
    own = [each for each in api.read("products/categories") if each["slug"] != "uncategorized"]
    category = own[0] if own else api.create("products/categories", name="Mugs & cups")
    product = make_product(toolbox, categories=[{"id": category["id"]}])
    name = unescaped(category["name"])
    rows = toolbox.run("products_list", category=name.upper(), per_page=50).structured["products"]
    assert product["id"] in [row["id"] for row in rows] and all(name in row["categories"] for row in rows)


def test_orders_sort_by_age_and_by_amount(toolbox):
    email = f"{unique()}@example.com"
    lines = [[{"method_id": "flat_rate", "total": total}] for total in ("5", "90", "7")]
    first, large, last = (make_order(toolbox, billing={"email": email}, shipping_lines=each) for each in lines)
    assert found(toolbox, email=email, sort="oldest") == [first["id"], large["id"], last["id"]]
    assert found(toolbox, email=email, sort="largest") == [large["id"], last["id"], first["id"]]
    assert found(toolbox, email=email, total=last["total"].replace(".", ",")) == [last["id"]]
