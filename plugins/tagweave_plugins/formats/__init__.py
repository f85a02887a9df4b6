"""The readers, writers and editors of files, side by side for each family of formats."""

import logging

# Without a handler these libraries print remarks on a file, which the readers word for themselves.
for _library in "bibtexparser", "pylatexenc", "rdflib":
    logging.getLogger(_library).addHandler(logging.NullHandler())
