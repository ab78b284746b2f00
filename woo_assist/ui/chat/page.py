"""The Chat page: a store's conversations at the side, one of them in the middle, and the message box below."""

import streamlit as st

from woo_assist.ui.cards.card import card_style
from woo_assist.ui.chat import just_sent
from woo_assist.ui.chat.composer import show_composer
from woo_assist.ui.chat.sidebar import show_sidebar
from woo_assist.ui.chat.transcript import show_transcript
from woo_assist.ui.chat.welcome import show_no_stores, show_welcome
from woo_assist.ui.position import find_position
from woo_assist.ui.session import actor, guarded, staff

_STYLE = """<style>
[data-testid="stMainBlockContainer"], [data-testid="stBottomBlockContainer"] {
  max-width: 62rem; padding-inline: clamp(1rem, 3vw, 2.5rem);
}
[data-testid="stMainBlockContainer"] { padding-bottom: 1rem; }
[data-testid="stBottomBlockContainer"] { padding-block: 0.5rem 0.8rem; }
[data-testid="stBottom"] { border-top: 1px solid color-mix(in srgb, currentColor 10%, transparent); }
[data-testid="stMenuButtonBody"] { max-width: calc(100vw - 2rem); }
[data-testid="stMenuButtonBody"] [role="menuitem"], [data-testid="stMenuButtonBody"] [role="menuitem"] * {
  white-space: normal; height: auto;
}
.st-key-chat-tools { row-gap: 0; }
[class*="st-key-turn-"] > [data-testid="stElementContainer"]:has(> .stEmpty) { display: none; }
[class*="st-key-asked-"] { background: #8b63d226; border-radius: 14px 14px 4px 14px; padding: 0.45rem 0.9rem; }
[class*="st-key-asked-"] [data-testid="stText"] { display: block; max-height: 16rem; overflow-y: auto; }
[class*="st-key-store-state-"]:not(:has(.stAlert)) {
  background: #8b63d214; border-left: 3px solid #8b63d2; border-radius: 0 8px 8px 0; padding: 0.35rem 0.7rem;
}
[class*="st-key-store-state-"] p { font-size: 0.9rem; font-weight: 600; }
.st-key-conversations button, .st-key-conversations [data-testid="stCaptionContainer"] { padding-inline: 0.6rem; }
.st-key-conversations button, .st-key-conversations button > div,
.st-key-starters button, .st-key-starters button > div { justify-content: flex-start; text-align: left; }
.st-key-starters button { padding: 0.6rem 0.9rem; }
</style>"""


@guarded
def show_chat() -> None:
    just_sent.begin_page()
    st.html(card_style() + _STYLE)
    # A removed store stays for as long as the user has conversations about it.
    removed = [store for store in staff().stores.list(removed=True) if staff().chat.conversations(store.slug, limit=1)]
    user, stores = actor(), [*staff().stores.list(), *removed]
    with st.container(key="notices-position"):
        position = find_position(stores)
    if position is None:
        show_no_stores(user)
        return
    conversation = position.conversation
    own = conversation is None or conversation.owner == user.name
    reach, model_off = staff().search.reach(position.store.slug), staff().models.why_off()
    page = just_sent.drawn_page()
    page.running = conversation.running_turn if conversation else None
    page.outlasts_a_turn = not model_off
    show_sidebar(stores, position, user)
    show_composer(position, own=own, why_not=reach.why_not, model_off=model_off)
    if conversation:
        show_transcript(position, conversation, reach, own=own)
    else:
        show_welcome(position, why_not=reach.why_not, model_off=model_off)
    page.is_whole = True
