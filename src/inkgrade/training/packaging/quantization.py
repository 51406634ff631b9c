"""Quantize networks to int8, which doubles their speed."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import onnx
from onnxruntime.quantization import QuantType, quantize_dynamic, quantize_static

from inkgrade.common.pixels import Array
from inkgrade.models.runtime import create_session, to_input_batch
from inkgrade.reading.decoding.ctc import decode_best_path
from inkgrade.training.evaluation.error_rates import compute_error_rate
from inkgrade.training.packaging.calibration import EncodedLine

logger = logging.getLogger(__name__)

_MAX_CER_INCREASE = 0.0015
_MAX_RANGE_CALIBRATION_LINES = 60
# reduce_range gives 7-bit weights, which cannot overflow on CPUs without VNNI.
_SETTINGS = {"per_channel": True, "reduce_range": True}


def quantize_line_network(path: Path, lines: Sequence[EncodedLine]) -> bool:
    """Replace the ONNX file at `path` if its CER on `lines` holds up. Return whether it was replaced."""
    step = 1 + len(lines) // _MAX_RANGE_CALIBRATION_LINES
    feeds = ({"line": to_input_batch(foreground)} for foreground, _ in lines[::step])
    with tempfile.TemporaryDirectory() as directory:
        recurrent_path, whole_path = Path(directory, "recurrent.onnx"), Path(directory, "whole.onnx")
        with _suppress_advice():
            quantize_dynamic(path, recurrent_path, ["LSTM", "MatMul"], **_SETTINGS)
        quantize_convolutions(recurrent_path, whole_path, feeds, lambda name: "convolutions" in name)
        float_cer = _measure_best_path_cer(path, lines)
        for candidate in (whole_path, recurrent_path):
            increase = _measure_best_path_cer(candidate, lines) - float_cer
            logger.info("int8 in the %s network adds %.4f to the CER.", candidate.stem, increase)
            if increase <= _MAX_CER_INCREASE:
                path.write_bytes(candidate.read_bytes())
                return True
    return False


def quantize_convolutions(
    source: Path, target: Path, feeds: Iterator[dict[str, Array]], is_selected: Callable[[str], bool]
) -> None:
    """Statically quantize the nodes whose names pass `is_selected`. `feeds` set the activations' ranges."""
    with _suppress_advice():
        quantize_static(
            source,
            target,
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            nodes_to_quantize=[node.name for node in onnx.load(source).graph.node if is_selected(node.name)],
            activation_type=QuantType.QUInt8,
            **_SETTINGS,
        )


@contextmanager
def _suppress_advice() -> Iterator[None]:
    """ONNX Runtime's warnings about preprocessing do not apply to these networks."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def _measure_best_path_cer(path: Path, lines: Sequence[EncodedLine]) -> float:
    session, pairs = create_session(path), []
    for foreground, labels in lines:
        probabilities = session.run(None, {"line": to_input_batch(foreground)})[0]
        pairs.append(([emission.label for emission in decode_best_path(probabilities)], labels))
    return compute_error_rate(pairs)
