"""The names that staff see for stores, no two alike. It stands here because the banner of switches needs it too."""

from collections import Counter

from sqlmodel import Session, col, select

from woo_assist.db.tables.stores import StoreRow

_NAMES = select(StoreRow.slug, col(StoreRow.profile)["name"].as_string(), StoreRow.removed)


def store_names(session: Session) -> dict[str, str]:
    """By slug. A store is named with its slug where another, not removed, has the same name."""
    rows = session.exec(_NAMES).all()
    own = [(slug, name or slug, removed) for slug, name, removed in rows]
    in_use = Counter(name.casefold() for _, name, removed in own if not removed)
    return {
        slug: f"{name} ({slug})" if in_use[name.casefold()] > (0 if removed else 1) else name
        for slug, name, removed in own
    }
