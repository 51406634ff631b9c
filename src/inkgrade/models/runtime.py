"""Run a model's networks with ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnxruntime

from inkgrade.common.pixels import Array, ForegroundImage


def create_session(file: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # One process for each page is faster than several threads for each line.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])


def to_input_batch(images: ForegroundImage) -> Array:
    """Convert one image or a stack of images to float32 in [0, 1], shaped (images, 1, height, width)."""
    return images.reshape(-1, 1, *images.shape[-2:]) * np.float32(1 / 255)
