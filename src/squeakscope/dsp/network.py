"""Running ONNX networks."""

from functools import lru_cache

import onnxruntime

from squeakscope.core.errors import ModelError


@lru_cache(maxsize=128)
def onnx_session(network: bytes) -> onnxruntime.InferenceSession:
    """A session that may be shared by threads. It uses one core a call: the runner supplies parallelism."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ModelError(
            f"The model's network cannot be loaded ({error}). Train or copy it again."
        ) from error
