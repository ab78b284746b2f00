"""`woo-assist attention`: the orders that are about to become tickets."""

from typing import Annotated

import typer

from woo_assist.cli.common import AsJson, AsUser, open_console, or_demo, print_json, print_text
from woo_assist.lookup.attention_items import REASONS
from woo_assist.woo.store_time import day_text

app = typer.Typer()


@app.command()
def attention(
    store: Annotated[str, typer.Option(metavar="SLUG", help="Read this store only.")] = "",
    user: AsUser = "",
    as_json: AsJson = False,
) -> None:
    """Read the stores now, and list what needs attention, oldest first."""
    with open_console(as_json) as console:
        found = console.as_user(or_demo(console, user, "--as")).attention.read_now(store)
    missed = [reading.store.slug for reading in found.readings if reading.problem]
    listed = [each for each in found.items if not each.put_off and each.store.slug not in missed]
    caveats = [f"{each.store.slug}: {text}" for each in found.readings if not each.problem for text in each.caveats]
    if as_json:
        items = [
            {
                "store": one.store.slug,
                "order": one.item.number,
                "reason": one.item.reason,
                "since": one.item.since.isoformat(),
            }
            for one in listed
        ]
        print_json({"items": items, "not_searched": missed, "caveats": caveats})
    for one in () if as_json else listed:
        item, since = one.item, day_text(one.item.since.astimezone(one.store.zone))
        reason = REASONS[item.reason] + f" ({item.detail})" * bool(item.detail)
        print_text(f"{one.store.slug}  #{item.number}  {reason} · since {since} · {item.amount} · {item.buyer}")
    problems = [f"{each.store.slug} was not read. {each.problem}" for each in found.readings if each.problem]
    for line in [*caveats, *problems] or ([] if listed else ["Nothing needs attention."]):
        print_text(line, err=True)
    if missed and len(missed) == len(found.readings):
        raise typer.Exit(1)
