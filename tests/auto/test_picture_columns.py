"""A column of paths to pictures, through the real command and the real encoder."""

import numpy as np
import pandas as pd
import pytest
from helpers import command, quick_auto
from PIL import Image, ImageDraw

from coensemble._tables.encoders import _files


@pytest.fixture
def shop(tmp_path):
    """A folder with a table of 24 drawn shapes, of which the first 8 have a label."""
    (tmp_path / "shop" / "photos").mkdir(parents=True)
    rng, truth = np.random.default_rng(0), np.array(["disc", "stripes"] * 12, dtype=object)
    for row, shape in enumerate(truth):
        picture = Image.new("RGB", (64, 64), "white")
        draw, colour = ImageDraw.Draw(picture), tuple(rng.integers(150, size=3))
        if shape == "disc":
            draw.circle(tuple(rng.integers(26, 38, 2)), 16, colour)
        for x in range(0, 64 * (shape == "stripes"), 8):
            draw.line([x, 0, x, 64], colour, 3)
        picture.save(tmp_path / "shop" / "photos" / f"{row}.png")
    table = pd.DataFrame({"photo": [f"photos/{row}.png" for row in range(24)], "shape": truth})
    return table.assign(shape=table["shape"].where(table.index < 8)), truth, tmp_path / "shop"


def test_pictures_are_found_from_the_table_and_bad_ones_are_named(shop):
    table, truth, folder = shop
    table.to_csv(folder / "t.csv", index=False)
    (folder / "photos/22.png").unlink()
    (folder / "photos/23.png").write_text("not a picture")
    result = command("label", "shop/t.csv", "-t", "shape", "--save", "m", cwd=folder.parent)
    assert "2 pictures were read as missing" in result.stdout, result.stderr
    assert "photos/22.png" in result.stdout
    filled = pd.read_csv(folder / "t.labeled.csv")
    assert filled.photo.tolist() == table.photo.tolist()
    assert filled["shape"][:22].tolist() == truth[:22].tolist()
    assert filled.shape_confidence[22:].max() < 0.6

    moved = folder.rename(folder.with_name("moved"))
    result = command("predict", "m", "moved/t.csv", "-o", "p.csv", cwd=moved.parent)
    assert "2 pictures were read as missing" in result.stderr
    assert pd.read_csv(moved.parent / "p.csv")["shape"][:22].tolist() == truth[:22].tolist()


def test_without_the_extra_the_message_gives_the_command(shop, monkeypatch):
    table, _, folder = shop
    monkeypatch.setattr(_files, "find_spec", lambda name: None)
    model = quick_auto(picture_folder=folder)
    with pytest.raises(RuntimeError, match=r"pip install 'coensemble\[pictures\]'"):
        model.fit(table[["photo"]], table["shape"])
    model.fit(table[["photo"]].assign(size=np.sin(table.index)), table["shape"])
    assert "coensemble[pictures]" in model.fallbacks_[0]
