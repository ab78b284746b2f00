"""`woo-assist proposals`: list, approve, reject and settle."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Literal

import typer

from woo_assist.approvals.actions import MAX_PAGE, ApprovalActions
from woo_assist.approvals.proposal import Proposal, State, effect_lines
from woo_assist.approvals.queries import Filters
from woo_assist.cli.common import AsJson, AsUser, on_interrupt, open_console, or_demo, print_json, print_text
from woo_assist.errors import DatabaseDown, NotFound, WooAssistError
from woo_assist.woo.store_time import zoned_text

app = typer.Typer(help="List, approve, reject and settle proposals.", no_args_is_help=True)

ProposalId = Annotated[str, typer.Argument(metavar="ID", help="The proposal.")]


@app.command("list")
def list_proposals(
    user: AsUser = "",
    store: Annotated[str | None, typer.Option(metavar="SLUG", help="Only this store's.")] = None,
    state: Annotated[list[State] | None, typer.Option(case_sensitive=False, help="Only in this state.")] = None,
    search: Annotated[str, typer.Option(metavar="TEXT", help="An order number or a ticket reference.")] = "",
    limit: Annotated[int, typer.Option(min=1, max=MAX_PAGE, help="How many to list.")] = 100,
    offset: Annotated[int, typer.Option(min=0, max=10**9, help="How many to skip.")] = 0,
    as_json: AsJson = False,
) -> None:
    """List the proposals that the user may see: the open ones, then the latest decided."""
    with open_console(as_json) as console:
        user = or_demo(console, user, "--as")
        console.recover()
        actions = console.as_user(user).approvals
        if store and store.strip().lower() not in actions.overview().stores:
            raise NotFound(f"There is no store named {store} that {user} may see.")
        page = actions.list(offset, limit, filters=Filters(store, state or (), search=search))
    if as_json:
        print_json([proposal.as_json() for proposal in page.proposals])
    else:
        print_text("\n\n".join(map(described, page.proposals)) or "No proposals.")
    if page.has_more:
        typer.echo(f"There are more. Add --offset {offset + limit} to go on.", err=True)


@app.command()
def approve(
    id: ProposalId,
    user: AsUser = "",
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Shown to the approver, if it goes to one.")] = "",
    as_json: AsJson = False,
) -> None:
    """Confirm your own proposal, or approve one that awaits review."""

    def succeeded(proposal: Proposal) -> bool:
        if proposal.queued_by:
            return True
        # One that an approver could not send is also awaiting review, with the reason in its detail.
        return proposal.state is State.APPLIED or (proposal.state is State.AWAITING_REVIEW and not proposal.detail)

    _decide(id, user, as_json, lambda actions: actions.approve(id, reason=reason), succeeded)


@app.command()
def reject(
    id: ProposalId,
    user: AsUser = "",
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Shown to the person who asked.")] = "",
    as_json: AsJson = False,
) -> None:
    """Reject a proposal that is waiting."""
    _decide(id, user, as_json, lambda actions: actions.reject(id, reason))


@app.command()
def settle(
    id: ProposalId,
    outcome: Annotated[Literal["applied", "failed"], typer.Argument(case_sensitive=False, help="What you found.")],
    user: AsUser = "",
    as_json: AsJson = False,
) -> None:
    """Say what became of a write whose outcome is unknown, having checked the store."""
    _decide(id, user, as_json, lambda actions: actions.settle(id, outcome), recover=False)


def _decide(
    id: str,
    user: str,
    as_json: bool,
    decide: Callable[[ApprovalActions], Proposal],
    succeeded: Callable[[Proposal], bool] | None = None,
    *,
    recover: bool = True,
) -> None:
    """Recovering reads the store, and a decision to settle is not made on a reading that nobody has seen."""
    with open_console(as_json) as console:
        actions = console.as_user(or_demo(console, user, "--as")).approvals
        if recover:
            console.recover()
        try:
            with on_interrupt(
                lambda: typer.echo("A write cannot be stopped once it is sent. Waiting for its result.", err=True)
            ):
                proposal = decide(actions)
        except WooAssistError as error:
            if not as_json:
                raise
            # A script that lost a race still learns where the proposal stands.
            as_it_is = {}
            with suppress(DatabaseDown):
                as_it_is = actions.get(id).as_json()
            print_json(as_it_is | {"error": str(error)})
            typer.echo(str(error), err=True)
            raise typer.Exit(1) from None
        # A reply that waited for this decision goes now, also where no server is running.
        with suppress(DatabaseDown):
            console.services.background.run(console.mailroom.send_due())
    if as_json:
        print_json(proposal.as_json())
    else:
        print_text(described(proposal))
    if succeeded and not succeeded(proposal):
        raise typer.Exit(1)


def described(proposal: Proposal) -> str:
    lines = []
    for record in proposal.plan.records:
        lines.append(record.title)
        lines += [f"  {change.label}: {change.before.text} → {change.after.text}" for change in record.changes]
    lines += [*effect_lines(proposal), *proposal.remarks, f"It {proposal.state_sentence()}"]
    lines += [f"Not in the preview: {line}" for line in proposal.observed]
    if proposal.read_at:
        lines.append(f"The store was last read on {zoned_text(proposal.read_at, proposal.zone)}.")
    heading = f"{proposal.id}  {proposal.state}  {proposal.store}  {proposal.plan.summary}"
    return "\n".join([heading, *(f"  {line}".replace("\n", "\n      ") for line in lines)])
