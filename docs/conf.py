"""Settings for building the manual with Sphinx."""

project = "cgt"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
default_role = "code"
autodoc_default_options = {
    "members": True,
    "inherited-members": "Allocation,Game,Mapping,ValueError",
}
autodoc_typehints = "none"
# Types such as "shape (m, n)" are prose, and must not be looked up as names.
napoleon_use_param = napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]
