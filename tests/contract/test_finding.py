"""Finding people and orders, against what a store's search really does."""

from tests.support.orders import check_out, make_product, unique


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
