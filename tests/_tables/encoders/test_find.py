import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import numpy as np
import pytest
from huggingface_hub import constants
from numpy.testing import assert_allclose, assert_array_equal

from coensemble._tables.encoders import (
    Encoder,
    EncoderUnavailable,
    _find,
    embed_texts,
    find_encoder,
    require_encoder,
)
from coensemble._utils.errors import InputError, RunError

COMMIT = "c0" * 20
WEIGHTS = "onnx/model_quantized.onnx"


@pytest.fixture
def copy(minilm_folder, tmp_path):
    return shutil.copytree(minilm_folder, tmp_path / "copy")


@pytest.fixture
def hub(minilm_folder, tmp_path, monkeypatch):
    """A hub on this machine that serves `files` under any name, and an empty cache."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            server.answering.wait()
            status, name = server.status, self.path.partition(f"/{COMMIT}/")[2]
            if self.path.startswith("/api/"):
                siblings = [{"rfilename": k, "size": len(v)} for k, v in server.files.items()]
                body = json.dumps({"id": "a/b", "sha": COMMIT, "siblings": siblings}).encode()
            else:
                body = server.files.get(name, b"")
                status = 403 if name == server.refused else status
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Length", len(body))
                self.send_header("ETag", sha256(body).hexdigest())
                self.send_header("X-Repo-Commit", COMMIT)
                self.send_header("X-Error-Code", "RepoNotFound" if status == 404 else "")
                self.end_headers()
                self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.status, server.refused, server.requests, server.answering = 200, None, [], Event()
    server.answering.set()
    names = [WEIGHTS, "config.json", "tokenizer.json"]
    server.files = {name: (minilm_folder / name).read_bytes() for name in names}
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("COENSEMBLE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(_find, "_loaded", {})
    yield server
    server.answering.set()
    server.shutdown()
    server.server_close()


def test_the_default_needs_no_torch_and_once_here_no_network(minilm):
    code = (
        "import sys; sys.modules.update(torch=None, transformers=None, huggingface_hub=None)\n"
        "from coensemble._tables.encoders import *\n"
        "print(embed_texts(find_encoder(None, 'text', print), ['tea']).tobytes().hex())"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.strip() == embed_texts(minilm, ["tea"]).tobytes().hex()


def test_an_encoder_is_downloaded_once_without_code_or_pickles(hub, minilm):
    hub.files |= {"modeling.py": b"", "pytorch_model.bin": b""}
    lines = []
    encoder = find_encoder("a/b", "text", lines.append)
    assert vars(encoder) == vars(Encoder("a/b", COMMIT, minilm.checksum, 384))
    assert not [path for path in hub.requests if path.endswith((".py", ".bin"))]
    hub.requests.clear()
    assert vars(find_encoder("a/b", "text", lines.append)) == vars(encoder)
    assert lines == ["Downloading the text encoder a/b (24 MB), once."]
    assert not hub.requests


@pytest.mark.parametrize("refused", [WEIGHTS, "1_Pooling/config.json"])
def test_a_broken_download_is_completed_by_the_next(hub, refused):
    hub.files["1_Pooling/config.json"] = b'{"pooling_mode": ["cls", "mean"]}'
    hub.refused = refused
    with pytest.raises(EncoderUnavailable):
        find_encoder("a/b", "text", print)
    hub.refused = None
    assert find_encoder("a/b", "text", print).width == 768


@pytest.mark.parametrize("status", [403, 404, 503])
def test_a_hub_that_refuses_the_default_makes_it_unavailable(hub, status):
    hub.status = status
    with pytest.raises(EncoderUnavailable, match=r"all-MiniLM-L6-v2.*--encoder FOLDER"):
        find_encoder(None, "text", pytest.fail)


def test_a_silent_hub_holds_up_neither_the_call_nor_the_exit(hub):
    hub.answering.clear()
    code = "from coensemble._tables.encoders import *; find_encoder(None, 'text', print)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert "could not be downloaded (the hub does not answer)" in run.stderr


def test_offline_mode_asks_nobody(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(EncoderUnavailable):
        find_encoder(None, "text", pytest.fail)
    assert not hub.requests


@pytest.mark.parametrize("name", ["a/typo", "./no/such/folder", ""])
def test_an_unknown_name_is_the_users_mistake(hub, name):
    hub.status = 404
    with pytest.raises(InputError, match="neither a folder nor a model"):
        find_encoder(name, "text", pytest.fail)


def test_pickled_weights_are_refused_before_the_download(hub):
    hub.files["pytorch_model.bin"] = hub.files.pop(WEIGHTS)
    with pytest.raises(InputError, match=r"no model\.onnx or model\.safetensors"):
        find_encoder("a/b", "text", pytest.fail)


@pytest.mark.parametrize(("modality", "extra"), [("text", "encoders"), ("picture", "pictures")])
def test_a_missing_extra_is_named_before_the_download(hub, monkeypatch, modality, extra):
    hub.files["model.safetensors"] = hub.files.pop(WEIGHTS)
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(RunError, match=rf"pip install 'coensemble\[{extra}\]'"):
        find_encoder("a/b", modality, pytest.fail)


def test_a_saved_encoder_is_downloaded_at_its_revision_and_checked(hub, minilm):
    with pytest.raises(InputError, match="differ"):
        require_encoder(Encoder("a/b", COMMIT, "0" * 64, 384), "text", None, print)
    assert all(COMMIT in path for path in hub.requests if "a/b" in path)
    require_encoder(Encoder("a/b", COMMIT, minilm.checksum, 384), "text", None, pytest.fail)


def test_a_folder_stands_in_for_the_hub(hub, minilm, copy):
    hub.status = 503
    with pytest.raises(EncoderUnavailable):
        require_encoder(minilm, "text", None, pytest.fail)
    require_encoder(minilm, "text", str(copy), pytest.fail)
    in_folder = find_encoder(str(copy), "text", pytest.fail)
    assert_array_equal(embed_texts(minilm, ["tea"]), embed_texts(in_folder, ["tea"]))


def test_a_changed_or_missing_folder_is_an_error(copy, monkeypatch):
    encoder = find_encoder(str(copy), "text", pytest.fail)
    monkeypatch.setattr(_find, "_loaded", {})
    (copy / "sentence_bert_config.json").write_text('{"max_seq_length": 9}')
    with pytest.raises(InputError, match="differ"):
        embed_texts(encoder, ["tea"])
    shutil.rmtree(copy)
    with pytest.raises(EncoderUnavailable, match="there is no folder"):
        embed_texts(encoder, ["tea"])


def test_damaged_weights_are_named(copy):
    os.truncate(copy / WEIGHTS, 1000)
    with pytest.raises(InputError, match="copy cannot be run as a text encoder"):
        find_encoder(str(copy), "text", pytest.fail)


@pytest.fixture
def bert(copy):
    """A tiny BERT with random weights, saved as safetensors in `copy`."""
    transformers = pytest.importorskip("transformers")
    transformers.set_seed(0)
    shutil.rmtree(copy / "onnx")
    sizes = {"hidden_size": 12, "intermediate_size": 12, "num_hidden_layers": 1}
    model = transformers.BertModel(transformers.BertConfig(**sizes)).eval()
    model.save_pretrained(copy)
    return model


def change_config(folder, **settings):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def test_the_declared_pooling_is_used_and_named_code_is_not(bert, copy, hub):
    import torch

    (copy / "1_Pooling").mkdir()
    pooling = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    (copy / "1_Pooling/config.json").write_text(json.dumps(pooling))
    (copy / "own.py").write_text("raise SystemExit")
    change_config(copy, auto_map={"AutoModel": "own.Model"}, _attn_implementation_internal="a/b")
    first_token = bert(torch.tensor([[101, 1037, 102]])).last_hidden_state[0, 0].detach().numpy()
    (vector,) = embed_texts(find_encoder(str(copy), "text", pytest.fail), ["a"])
    assert_allclose(vector, first_token / np.linalg.norm(first_token), atol=1e-5)
    assert not hub.requests


def test_missing_tensors_are_not_made_up(bert, copy):
    change_config(copy, num_hidden_layers=2)
    with pytest.raises(InputError, match="the weights lack"):
        find_encoder(str(copy), "text", pytest.fail)
