"""Sphinx settings. `python dev.py docs` builds the site."""

import hyperweft

project = "Hyperweft"
release = hyperweft.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = project
html_show_copyright = False
myst_heading_anchors = 3
default_role = "literal"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
autodoc_default_options = {"exclude-members": "set_score_request"}


def _escape_bars(app, what, name, obj, options, lines):
    """In our docstrings |S| is a size, and never a substitution."""
    lines[:] = [line.replace("|", r"\|") for line in lines]


def setup(app):
    app.connect("autodoc-process-docstring", _escape_bars)
