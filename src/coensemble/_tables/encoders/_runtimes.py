"""Running weights with onnxruntime or torch, on the calling thread alone.

Every call takes one text or picture. In a batch, int8 models scale all rows together, and matrix
products round according to their shapes and threads, so a vector would depend on its neighbours.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from coensemble._tables.encoders._files import Files
from coensemble._utils.typing import Array


def onnx_tokens(files: Files) -> Callable[[Array], Array]:
    """Return a function from token ids, (1, tokens), to their states, (1, tokens, width)."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(
        str(files.weights), options, providers=["CPUExecutionProvider"]
    )
    inputs = [each.name for each in session.get_inputs()]
    output = [session.get_outputs()[0].name]

    def run(ids: Array) -> Array:
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=ids.dtype)[None],
        }
        return session.run(output, {name: given[name] for name in inputs})[0]

    return run


def torch_model(files: Files) -> Callable[[Array], Any]:
    """Return a function from a transformers model's main input to its outputs."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import torch
    from transformers import AutoModel

    model = AutoModel.from_pretrained(
        files.folder,
        local_files_only=True,
        trust_remote_code=False,
        use_safetensors=True,
        dtype=torch.float32,
    )

    def run(values: Array) -> Any:
        if torch.get_num_threads() != 1:
            torch.set_num_threads(1)
        with torch.inference_mode():
            return model(torch.tensor(values))

    return run


@contextmanager
def torch_threads_restored() -> Iterator[None]:
    """A context that gives torch its number of threads back afterwards."""
    torch = sys.modules.get("torch")
    before = torch.get_num_threads() if torch else 0
    try:
        yield
    finally:
        if torch:
            torch.set_num_threads(before)
