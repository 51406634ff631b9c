"""Type aliases for the arrays that stages exchange."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# OpenCV's stubs lose the element type, so these aliases document the meaning and leave the dtype open.
ImageArray: TypeAlias = NDArray[Any]  # uint8, grayscale or RGB, dark ink on light paper
ForegroundImage: TypeAlias = NDArray[Any]  # uint8, 0 for paper and 255 for full ink
Array: TypeAlias = NDArray[Any]
