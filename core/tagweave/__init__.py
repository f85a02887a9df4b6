"""Tag recommendation: given a user and a resource, suggest tags.

The names of `tagweave.api` are imported on first use, so the command line starts without numpy.
"""

import importlib
import importlib.util
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tagweave.api import *  # noqa: F403
else:
    # Every command imports the hook modules, so what they need must not bring numpy with it.
    from tagweave.hooks import Entry, Workers, hookimpl  # noqa: F401

    def __getattr__(name: str) -> object:
        is_module = name.isidentifier() and importlib.util.find_spec(f"{__name__}.{name}")
        if not is_module and (name == "__all__" or not name.startswith("_")):
            api = importlib.import_module(f"{__name__}.api")
            globals().update({public: getattr(api, public) for public in [*api.__all__, "__all__"]})
        if name not in globals():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return list(__getattr__("__all__"))
