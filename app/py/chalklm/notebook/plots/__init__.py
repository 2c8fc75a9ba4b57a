"""The common calls of `matplotlib.pyplot`. They only describe a figure, and the page's chart library draws it."""
