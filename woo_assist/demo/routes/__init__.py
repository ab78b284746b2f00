"""The routes of the demo store, one family a module."""

from importlib import import_module
from pkgutil import iter_modules

from woo_assist.demo.rest.routing import Route


def all_routes() -> list[Route]:
    """What each module here has collected in its `routes`."""
    modules = (import_module(module.name) for module in iter_modules(__path__, f"{__name__}."))
    return [route for module in modules for route in getattr(module, "routes", ())]
