"""Where the files that ship beside the package are: `app.py`, `pages/`, `data/` and `.streamlit/`."""

from pathlib import Path


def app_root() -> Path:
    """The bundle inside an installed wheel, or the top of a checkout."""
    package = Path(__file__).parent
    bundle = package / "_bundle"
    return bundle if bundle.is_dir() else package.parent


def data_path(name: str) -> Path:
    return app_root() / "data" / name
