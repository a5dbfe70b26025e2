"""All of a search that the labels do not affect: the encoded rows, and views of them."""

from coensemble.auto._workspace._memo import Memo
from coensemble.auto._workspace._scalings import SCALINGS
from coensemble.auto._workspace._workspace import BLOCKS, COMPONENTS, Preparation, View, Workspace

__all__ = ["BLOCKS", "COMPONENTS", "SCALINGS", "Memo", "Preparation", "View", "Workspace"]
