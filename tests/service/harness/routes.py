"""How each app says who may reach its routes, for the test that goes over all of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Route:
    """An app lists these, by URL name, as `ROUTES` in `tests/service/<app>/routes.py`."""

    who: Literal["anyone", "student", "owner", "staff", "instructor"]
    """`student`: anyone signed in, to see their own. `owner`: `world.ada` or her staff. `staff`: an
    instructor or an assistant, who must be Ada's own if the route is `about_ada`."""
    arguments: Callable[[Any], list] = lambda world: []
    """For `reverse`. It may make records of its own, which should be `world.ada`'s."""
    about_ada: bool = False
