"""Phrases that the summaries of several tools share."""


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def page_text(shown: int, total: int, page: int, per_page: int) -> str:
    """What follows a list's first sentence when the list is not all on this page."""
    if shown == total:
        return ""
    if not shown:
        return f" There is no page {page}."
    start = (page - 1) * per_page
    return f" Showing {start + 1} to {start + shown}."
