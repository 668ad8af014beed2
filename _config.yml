# `linfuse build` runs the notebooks itself and renders a staged copy with these settings.
title: linfuse
author: The linfuse authors
copyright: "2026"
only_build_toc_files: true

# The address of the repository, which the page on citing gives. Set it when there is one.
repository:
  url: ""

# The address of the site. With it, the links in a downloaded chapter lead back here.
html:
  baseurl: ""

execute:
  execute_notebooks: "off"

bibtex_bibfiles: [book/references.bib]

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

sphinx:
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.viewcode, numpydoc, sphinx-mathjax-offline]
  config:
    default_role: code  # Sets `name` in a docstring as code, and not in italics.
    html_static_path: [book/_static]
    html_css_files: [edition.css, book.css]
    html_js_files: [claims.js, book.js]
    html_title: linfuse
    bibtex_reference_style: author_year
    bibtex_default_style: alpha
    bibtex_cite_id: "ref-{bibliography_count}-{key}"
    language: en
    myst_heading_anchors: 3
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    numpydoc_show_class_members: false
    autodoc_typehints: none
    # Nothing is fetched from elsewhere, so there is no live kernel and no launch button.
    html_theme_options:
      use_fullscreen_button: false
      use_download_button: true
      show_toc_level: 2
