"""Write a network as ONNX for inference and as safetensors for fine-tuning, both in float16."""

import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from safetensors.torch import save
from torch import Tensor, nn

_MIN_FLOAT16_ELEMENTS = 1000  # smaller tensors stay float32

DynamicAxes = dict[int, str]  # axis index -> name


def write_weights(network: nn.Module, path: Path) -> None:
    tensors = {
        name: tensor.half().contiguous() if tensor.is_floating_point() else tensor
        for name, tensor in network.state_dict().items()
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(save(tensors))


def write_onnx(
    network: nn.Module,
    inputs: dict[str, tuple[Tensor, DynamicAxes]],
    outputs: dict[str, DynamicAxes],
    path: Path,
    quantize: Callable[[Path], bool] | None = None,
) -> None:
    """Trace `network` with the example tensors in `inputs`. Input and output names are a stored format.

    `quantize` may rewrite the file, and returns whether it did. Otherwise the weights become float16.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter keeps an LSTM as one operator at any width, and records no source paths.
        torch.onnx.export(
            network.eval(),
            tuple(example for example, _ in inputs.values()),
            path,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: axes for name, (_, axes) in inputs.items()} | outputs,
            opset_version=17,
            dynamo=False,
        )
    if not (quantize and quantize(path)):
        _store_weights_as_float16(path)


def _store_weights_as_float16(path: Path) -> None:
    """This only halves the file size: ONNX Runtime casts the weights back to float32 on loading."""
    model = onnx.load(path)
    for initializer in model.graph.initializer:
        values, name = numpy_helper.to_array(initializer), initializer.name
        if values.dtype == np.float32 and values.size >= _MIN_FLOAT16_ELEMENTS:
            initializer.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            cast = onnx.helper.make_node("Cast", [initializer.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    onnx.save(model, path)
