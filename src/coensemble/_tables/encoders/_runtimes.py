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

from coensemble._tables.encoders._files import CONFIG, Files
from coensemble._utils.typing import Array


def onnx_model(files: Files) -> Callable[[Array], Array]:
    """Return a function from token ids, (1, tokens), to their states, (tokens, width)."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(files.weights, options, ["CPUExecutionProvider"])
    inputs = [each.name for each in session.get_inputs()]
    output = [session.get_outputs()[0].name]

    def run(ids: Array) -> Array:
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return session.run(output, {name: given[name] for name in inputs})[0][0]

    return run


def torch_model(files: Files) -> Callable[[Array], Array]:
    """Return a function from a transformers model's input, (1, ...), to its last states."""
    os.environ.setdefault("USE_HUB_KERNELS", "NO")  # some architectures fetch code unasked
    import torch
    from safetensors.torch import load_file
    from transformers import MODEL_MAPPING, AutoConfig
    from transformers.utils.logging import set_tqdm_hook

    # Given a folder, transformers would follow its settings to other weights and to kernels on the
    # hub, which are code. So it gets only the tensors, and settings that name no code.
    settings = {
        key: value
        for key, value in files.settings(CONFIG).items()
        if "implementation" not in key and key != "quantization_config"
    }
    config = AutoConfig.for_model(**settings)
    architecture: Any = MODEL_MAPPING[type(config)]
    hook = set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        model, report = architecture.from_pretrained(
            None,
            config=config,
            state_dict=load_file(files.weights),
            dtype=torch.float32,
            attn_implementation="eager",
            output_loading_info=True,
        )
    finally:
        set_tqdm_hook(hook)
    # What is missing would be drawn at random, anew in every process. The pooler is not used.
    if missing := [key for key in report["missing_keys"] if not key.startswith("pooler")]:
        raise ValueError(f"the weights lack {min(missing)}")

    def run(values: Array) -> Array:
        if torch.get_num_threads() != 1:
            torch.set_num_threads(1)
        with torch.inference_mode():
            return model(torch.tensor(values)).last_hidden_state[0].numpy()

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
