"""Pretrained encoders, which turn texts and pictures into vectors.

A model stores an `Encoder`, which names the weights but does not hold them. Weights are read only
from ONNX and safetensors files, and a repository's own code is never run. The libraries that run
an encoder are imported when it is first used.
"""

from coensemble._tables.encoders._encoder import Encoder, EncoderUnavailable, Modality
from coensemble._tables.encoders._find import find_encoder, require_encoder
from coensemble._tables.encoders._pictures import PICTURE_SUFFIXES, embed_pictures
from coensemble._tables.encoders._texts import embed_texts

__all__ = [
    "PICTURE_SUFFIXES",
    "Encoder",
    "EncoderUnavailable",
    "Modality",
    "embed_pictures",
    "embed_texts",
    "find_encoder",
    "require_encoder",
]
