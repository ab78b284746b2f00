"""The Feedback tab: what staff said of the answers, and which cards they looked into."""

from dataclasses import replace

import streamlit as st

from woo_assist.telemetry.event_figures import CardUse, Feedback
from woo_assist.telemetry.events import Kind, Rating
from woo_assist.telemetry.turn_list import Focus, Had
from woo_assist.ui.session import staff
from woo_assist.ui.telemetry import charts
from woo_assist.ui.telemetry.charts import ChartSeries, Colour, Mark
from woo_assist.ui.telemetry.filters import View
from woo_assist.ui.telemetry.words import percent, plural, word


def show_feedback(view: View) -> None:
    feedback = staff().telemetry.feedback(view.selection)
    helpful = feedback.helpful
    verdict = f"{percent(helpful)} of {plural(helpful.whole, 'rating')} were a thumbs up."
    with st.grid(2, min_column_width=420):
        with st.card("Feedback by reason", caption=verdict if helpful.whole else "From the thumbs in the chat."):
            _ratings(feedback)
        with st.card("Cards", caption="How many were shown, and how often staff opened one."):
            _cards(staff().telemetry.cards(view.selection))


def _ratings(feedback: Feedback) -> None:
    if not feedback.ratings:
        st.caption("None of these turns has been rated.")
        return
    counts = sorted(feedback.ratings.items(), key=lambda item: (item[0] is not Rating.HELPFUL, -item[1], item[0]))
    up, down = [], []
    for rating, count in counts:
        mark = Mark(count, word(rating), plural(count, "turn"), Focus(had=Had(Kind.FEEDBACK, detail=rating)))
        up.append(mark if rating is Rating.HELPFUL else replace(mark, value=None))
        down.append(replace(mark, value=None) if rating is Rating.HELPFUL else mark)
    series = [ChartSeries("Thumbs up", Colour.GOOD, up), ChartSeries("Thumbs down", Colour.FAILED, down)]
    charts.bars("ratings", "Feedback by reason", [word(rating) for rating, _ in counts], series)


def _cards(cards: list[CardUse]) -> None:
    if not cards:
        st.caption("No card was shown.")
        return

    def mark(use: CardUse, kind: Kind, count: int) -> Mark:
        return Mark(
            count,
            f"{word(use.family)} {word(kind).lower()}",
            plural(count, "time"),
            Focus(had=Had(kind, detail=use.family)),
        )

    series = [
        ChartSeries("Shown", Colour.PLAIN, [mark(use, Kind.CARD_SHOWN, use.shown) for use in cards], faint=True),
        ChartSeries("Opened", Colour.PLAIN, [mark(use, Kind.CARD_OPENED, use.opened) for use in cards]),
    ]
    charts.bars("cards", "Cards shown and opened", [word(use.family) for use in cards], series, stack=False)
