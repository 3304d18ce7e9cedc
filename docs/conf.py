"""Sphinx's settings. The site is built from the clone's root, so the pages' own links hold."""

import spherekernels

project, release = "spherekernels", spherekernels.__version__
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**", "config/*.md", "examples/*.md"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
default_role = "literal"
autodoc_typehints = "none"
napoleon_use_ivar = True
html_theme_options = {"page_width": "1150px", "body_max_width": "none"}
html_show_copyright = False


def skip_foreign(app, what, name, member, skip, options):
    """Leave out the methods that scikit-learn adds."""
    is_ours = (getattr(member, "__module__", None) or "").startswith(project)
    return skip or not is_ours or name.endswith("_request")


def setup(app):
    from pygments.lexers import PythonLexer

    app.add_lexer("snakemake", PythonLexer)
    app.connect("autodoc-skip-member", skip_foreign)
