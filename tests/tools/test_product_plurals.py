def test_a_plural_that_finds_nothing_is_tried_in_the_singular(toolbox):
    found = toolbox.run("products_list", search="enamel mugs").structured
    assert ([row["sku"] for row in found["products"]], found["filters"]) == (["MUG-ENAMEL"], {"search": "enamel mug"})
    assert toolbox.run("products_list", search="socks").structured["filters"] == {"search": "socks"}
    assert "“kayaks”" in toolbox.run("products_list", search="kayaks").summary
