"""`woo-assist store`: connect, check and list stores, and set their rules."""

from typing import Annotated

import typer

from woo_assist.cli.common import AsJson, as_shell, open_console, print_json, print_text, read_secret
from woo_assist.stores.report import Finding, Report
from woo_assist.stores.status import CheckNotSaved, StoreDetails

app = typer.Typer(help="Connect, check and list stores, and set their rules.", no_args_is_help=True)

Slug = Annotated[str, typer.Argument(metavar="SLUG", help="The store's short name, such as north-shop.")]


@app.command()
def add(
    slug: Slug,
    url: Annotated[str, typer.Option(help="The address of the store's home page.")],
    key: Annotated[str, typer.Option(help="A consumer key (ck_…), or a WordPress user.")],
    secret_stdin: Annotated[
        bool, typer.Option("--secret-stdin", help="Read the secret or application password from standard input.")
    ] = False,
    key_in_query: Annotated[
        bool, typer.Option("--key-in-query", help="For a host that strips the Authorization header.")
    ] = False,
) -> None:
    """Check a store, and connect it if it can be used."""
    secret = read_secret(secret_stdin, "--secret-stdin", "Secret or application password")
    with open_console() as console:
        added = as_shell(console).stores.add(slug, url, key, secret, key_in_query=key_in_query)
    print_text(f"Connected {added.store.name} as {added.store.slug}.")
    if added.report:
        _print_report(added.report)


@app.command()
def check(slug: Slug, as_json: AsJson = False) -> None:
    """Check a store's connection. Exits 1 if the store cannot be used."""
    with open_console(as_json) as console:
        stores = as_shell(console).stores
        try:
            report = stores.check(slug)
            details = stores.details(slug)
        except CheckNotSaved as unsaved:
            report, details = unsaved.report, unsaved.details
            typer.echo(str(unsaved), err=True)
    if as_json:
        print_json(_as_json(details))
    else:
        print_text(f"{details.store.name} {'cannot' if details.why_ineligible else 'can'} be used.")
        _print_report(report)
        if report.usable and details.why_ineligible:
            print_text(details.why_ineligible)
    if details.why_ineligible:
        raise typer.Exit(1)


@app.command("list")
def list_stores(as_json: AsJson = False) -> None:
    """Show every connected store, as its last check left it."""
    with open_console(as_json) as console:
        stores = [details for details in as_shell(console).stores.overview() if not details.store.removed]
    if as_json:
        print_json([_as_json(details) for details in stores])
        return
    rows = [(each.store.slug, each.state, each.store.url or "(built in)", each.store.name) for each in stores]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print_text("  ".join(map(str.ljust, row, widths)).rstrip())


@app.command()
def rules(
    slug: Slug,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="Set a rule. Write \\n for a new line. An empty value unsets the rule."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the rules by which a store's tickets are answered, after setting any."""
    pairs = [each.partition("=") for each in settings or ()]
    if unfinished := next((key for key, sign, _ in pairs if not sign), None):
        raise typer.BadParameter(f"“{unfinished}” has no value. Write it like --set return_days=30.")
    with open_console(as_json) as console:
        stores = as_shell(console).stores
        typed = {key: value.replace("\\n", "\n") for key, _, value in pairs}
        values = (stores.set_rules(slug, typed) if typed else stores.get(slug)).options.rules.model_dump()
    if as_json:
        print_json(values)
        return
    for name, value in values.items():
        shown = "(not set)" if value is None else ("no", "yes")[value] if isinstance(value, bool) else str(value)
        print_text(f"{name:24}" + shown.replace("\n", "\n" + " " * 24))


def _print_report(report: Report) -> None:
    lines = report.facts()
    for label, finding in [("Problem", report.problem), *(("Warning", warning) for warning in report.warnings)]:
        if finding:
            lines += [(label, finding.text), ("Fix", finding.fix)]
    for label, text in lines:
        print_text(f"  {label:12} {text}")


def _as_json(details: StoreDetails) -> dict[str, object]:
    store, report, profile = details.store, details.report, details.store.profile
    return {
        "slug": store.slug,
        "name": store.own_name,
        "url": store.url,
        "enabled": store.enabled,
        "usable": details.why_ineligible is None,
        "can_write": store.can_write,
        "version": profile and profile.version,
        "time_zone": profile and str(profile.zone),
        "currency": profile and profile.currency.code,
        "analytics": report and report.analytics,
        "checked_at": store.checked_at and store.checked_at.isoformat(),
        "problem": report and report.problem and _finding(report.problem),
        "warnings": [_finding(warning) for warning in report.warnings] if report else [],
    }


def _finding(finding: Finding) -> dict[str, str]:
    return {"fault": finding.fault, "text": finding.text, "fix": finding.fix}
