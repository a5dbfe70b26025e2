project = "coensemble"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
default_role = "literal"
myst_heading_anchors = 3
napoleon_use_ivar = True
autodoc_typehints = "none"
html_theme = "furo"


def skip_scikit_learns(app, what, name, member, skip, options):
    return True if (getattr(member, "__module__", None) or "").startswith("sklearn") else None


def setup(app):
    app.connect("autodoc-skip-member", skip_scikit_learns)
