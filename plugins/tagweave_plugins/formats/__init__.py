"""The readers, one for each family of files."""

import logging

# Without a handler these libraries print remarks on a file, which the readers word for themselves.
for _library in "bibtexparser", "bs4.dammit", "pylatexenc":
    logging.getLogger(_library).addHandler(logging.NullHandler())
