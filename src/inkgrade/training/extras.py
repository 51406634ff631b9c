"""Report a missing optional dependency by the name of the extra that installs it."""

from collections.abc import Iterator
from contextlib import contextmanager

from inkgrade.errors import InkgradeError


@contextmanager
def require_extra(extra_name: str, feature: str) -> Iterator[None]:
    """Wrap the imports that `feature` needs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InkgradeError(
            f"{feature} needs the {extra_name} extra: pip install '.[{extra_name}]'"
        ) from error
