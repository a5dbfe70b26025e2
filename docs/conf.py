project = "coensemble"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
default_role = "literal"
myst_heading_anchors = 3
napoleon_use_ivar = True
autodoc_typehints = "none"
html_theme = "furo"
