"""The fields of a form that changes something stored, which a colleague may be changing too.

with st.form("memory"):
    edits = Edits("memory")
    edits.add(st.toggle, "summaries", "Summarise long conversations", tuning.summaries)
    edits.save_button(save_settings)
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from woo_assist.numbers import whole_number
from woo_assist.ui.dialogs import field_key
from woo_assist.ui.session import guarded, notify
from woo_assist.ui.text import literal

Changes = dict[str, Any]


@dataclass(frozen=True)
class EditedField:
    label: str
    typed: Any
    opened_on: Any
    last_seen: Any
    """What was stored when the form was last drawn."""
    stored: Any
    stored_in_words: str

    @property
    def clashes(self) -> bool:
        return self.typed not in (self.opened_on, self.stored) and self.stored != self.last_seen


class Edits:
    """Only the fields that the user changed are saved, and never over a value that they have not been shown."""

    def __init__(self, form: str, *, in_form: bool = True) -> None:
        """Outside an `st.form`, what is drawn can depend on what has been chosen."""
        self._form = form
        self._button = st.form_submit_button if in_form else st.button
        self._fields: dict[str, EditedField] = {}
        self._numbers: set[str] = set()

    def add(
        self, widget: Callable[..., Any], name: str, label: str, stored: Any, *, clearable: bool = False, **more: Any
    ) -> Any:
        """Draws the widget, and gives its value. `stored` must have been read in this run. `more` is for the widget."""
        key = field_key(f"{self._form}:{name}:{st.session_state.get(f'{self._form}:saves', 0)}")
        history = st.session_state.setdefault(f"{self._form}:history", {})
        opened_on, last_seen = history.get(name, (stored, stored)) if key in st.session_state else (stored, stored)
        history[name] = opened_on, stored
        if clearable:
            # Streamlit lets a choice be cleared only if its default is None.
            st.session_state.setdefault(key, opened_on)
        typed = widget(label, key=key, **_starting_on(None if clearable else opened_on, widget, more), **more)
        words = _in_words(stored, more.get("format_func", str))
        self._fields[name] = EditedField(label, typed, opened_on, last_seen, stored, words)
        return typed

    def add_number(self, name: str, label: str, stored: int | None, **more: Any) -> None:
        """It is saved as a whole number, or as None if it was cleared."""
        self._numbers.add(name)
        self.add(st.text_input, name, label, "" if stored is None else str(stored), autocomplete="off", **more)

    def value(self, name: str) -> Any:
        """What to save for this field: the user's value if they changed it, and otherwise what is stored by now."""
        field = self._fields[name]
        return field.stored if field.typed == field.opened_on else field.typed

    def save_button(self, save: Callable[[Changes], str | None], label: str = "Save") -> None:
        """`save` is given the changed fields by name, and may give the words that say what it did."""
        if self.submitted(label):
            guarded(self._save)(save)

    def submitted(self, label: str) -> bool:
        """Draws the button. A press does not count when it would replace a value that has only now come into view."""
        notices = st.container(gap="xsmall", key=f"notices-{self._form}")
        pressed = self._button(label, key=f"{self._form}:save", type="primary")
        clashes = any(field.clashes for field in self._fields.values())
        if pressed and not clashes:
            return True
        with notices:
            for field in self._moved():
                st.warning(f"“{field.label}” was changed while this form was open. It is now:", icon=":material/group:")
                st.code(field.stored_in_words, language=None, wrap_lines=True)
            if pressed:
                st.error(
                    literal(f"Nothing was saved. Your text is still above: press {label} again to replace theirs.")
                )
        return False

    def start_over(self) -> None:
        st.session_state[f"{self._form}:saves"] = st.session_state.get(f"{self._form}:saves", 0) + 1

    def _moved(self) -> list[EditedField]:
        return [field for field in self._fields.values() if field.stored != field.opened_on]

    def _save(self, save: Callable[[Changes], str | None]) -> None:
        changes = {name: field.typed for name, field in self._fields.items() if field.typed != field.opened_on}
        changes |= {
            name: whole_number(changes[name], self._fields[name].label) for name in self._numbers & set(changes)
        }
        kept = [field for field in self._moved() if field.typed == field.opened_on]
        said = (save(changes) or "Saved, and in force now.") if changes else "Nothing was changed."
        notify(said + " What was changed meanwhile in its other fields stays." * bool(kept))
        self.start_over()
        st.rerun()


def _starting_on(value: Any, widget: Callable[..., Any], more: dict[str, Any]) -> dict[str, Any]:
    if widget.__name__ in ("radio", "selectbox"):
        return {"index": None if value is None else list(more["options"]).index(value)}
    return {"default" if "options" in more else "value": value}


def _in_words(value: Any, word: Callable[[Any], str]) -> str:
    if isinstance(value, bool):
        return "On" if value else "Off"
    values = value if isinstance(value, list) else [] if value is None else [value]
    return ", ".join(map(word, values)) or "(empty)"
