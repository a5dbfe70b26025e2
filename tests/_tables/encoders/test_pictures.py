import shutil
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_sample_image

from coensemble._tables.encoders import (
    PICTURE_SUFFIXES,
    _cache,
    _pictures,
    embed_pictures,
    find_encoder,
)

Image = pytest.importorskip("PIL.Image")
torch = pytest.importorskip("torch")
pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def dino():
    return find_encoder(None, "picture", print)


@pytest.fixture(autouse=True)
def _empty_cache(dino, tmp_path, monkeypatch):
    monkeypatch.setenv("COENSEMBLE_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def decoded(monkeypatch):
    """The names of the files that were decoded, so not found in the cache."""
    names, read = [], _pictures._read
    monkeypatch.setattr(_pictures, "_read", lambda *a: names.append(a[0]) or read(*a))
    return names


def photo(name="flower"):
    return Image.fromarray(load_sample_image(f"{name}.jpg")).reduce(4)


def test_like_pictures_are_close_in_every_format(dino):
    names = [f"flower{suffix}" for suffix in PICTURE_SUFFIXES]
    for name in names:
        photo().save(name)
    photo("china").save("china.png")
    vectors, problems = embed_pictures(dino, [*names, "china.png"], 2)
    assert (vectors.shape, vectors.dtype, problems) == ((9, 384), np.float32, {})
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)
    *flowers, china = vectors @ vectors[0]
    assert min(flowers) > 0.7 > 0.3 > china


def test_a_vector_depends_on_neither_batch_nor_threads(dino, tmp_path):
    photo().save("a.png")
    photo("china").save("b.png")
    before = torch.get_num_threads()
    together, _ = embed_pictures(dino, ["b.png", "a.png"], 2)
    shutil.rmtree("cache")
    assert_array_equal(embed_pictures(dino, [tmp_path / "a.png"])[0], together[1:])
    assert torch.get_num_threads() == before


def test_exif_rotation_is_honoured(dino):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo().rotate(90, expand=True).save("turned.png", exif=exif)
    photo().save("upright.png")
    assert_array_equal(*embed_pictures(dino, ["turned.png", "upright.png"])[0])


def test_transparency_is_white_and_deep_grey_is_not_clipped(dino):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (9, 1))
    Image.fromarray(ramp).save("8.png")
    Image.fromarray(ramp.astype(np.uint16) * 16).save("12.png")
    Image.new("RGBA", (9, 9)).save("clear.png")
    Image.new("RGB", (9, 9), "white").save("white.png")
    vectors, _ = embed_pictures(dino, ["8.png", "clear.png", "12.png", "white.png"])
    assert_array_equal(vectors[:2], vectors[2:])


def test_what_cannot_be_used_is_a_gap_with_its_reason(dino, tmp_path):
    photo().save("good.jpg")
    photo().save("postscript.jpg", "EPS")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "good.jpg").read_bytes()[:1500])
    (tmp_path / "empty.png").touch()
    Image.new("1", (9_000, 9_000)).save("large.png")
    Image.new("1", (14_000, 14_000)).save("bomb.png")
    with open("giant.png", "wb") as file:
        file.truncate(500_000_001)
    expected = {
        "gone.jpg": "no such file",
        ".": "not a file",
        "cut.jpg": "truncated",
        "empty.png": "not a picture",
        "postscript.jpg": "not a picture",
        "large.png": "80 million pixels",
        "bomb.png": "80 million pixels",
        "giant.png": "500 MB",
        "https://example.invalid/a.jpg": "a URL",
        tmp_path / "https://example.invalid/a.jpg": "a URL",
    }
    vectors, problems = embed_pictures(dino, [*expected, "gone.jpg", None, "", "good.jpg"])
    assert list(problems) == list(range(len(expected) + 1))
    for row, words in enumerate(expected.values()):
        assert words in problems[row]
    assert not vectors[:-1].any()
    assert vectors[-1].any()


def test_the_cache_goes_by_content(dino, decoded):
    photo().save("a.png")
    (first,), _ = embed_pictures(dino, ["a.png"])
    shutil.move("a.png", "moved.png")
    photo("china").save("a.png")
    (moved, changed), _ = embed_pictures(dino, ["moved.png", "a.png"])
    assert decoded == ["a.png", "a.png"]
    assert_array_equal(moved, first)
    assert changed @ first < 0.3


def test_the_oldest_vectors_make_way(dino, decoded, monkeypatch):
    monkeypatch.setattr(_cache, "MAX_VECTORS", 2)
    names = ["red.png", "green.png", "blue.png"]
    for name in names:
        Image.new("RGB", (9, 9), name[:-4]).save(name)
    embed_pictures(dino, names)
    embed_pictures(dino, names[::-1])
    assert decoded == [*names, "red.png"]


@pytest.mark.parametrize("in_the_way", ["cache", "cache/vectors.sqlite"])
def test_an_unusable_cache_is_logged_once_and_passed_over(dino, tmp_path, caplog, in_the_way):
    (tmp_path / in_the_way).parent.mkdir(exist_ok=True)
    (tmp_path / in_the_way).write_text("something else" * 99)
    photo().save("a.png")
    vectors, problems = embed_pictures(dino, ["a.png"])
    assert vectors.any()
    assert not problems
    assert caplog.text.count("is not used") == 1


def test_the_deadline_is_no_fault_of_a_picture(dino):
    photo().save("a.png")
    with pytest.raises(TimeoutError):
        embed_pictures(dino, ["a.png"], deadline=time.monotonic() - 1)


def test_a_convolutional_encoder_in_a_folder(tmp_path):
    from transformers import ResNetConfig, ResNetModel

    torch.manual_seed(0)
    ResNetModel(ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1])).save_pretrained("r")
    (tmp_path / "r/preprocessor_config.json").write_text('{"image_mean": 0.5, "image_std": 0.5}')
    photo().save("a.png")
    vectors, _ = embed_pictures(find_encoder("r", "picture", pytest.fail), ["a.png"])
    assert vectors.shape == (1, 16)
