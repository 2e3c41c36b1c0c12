"""The study in a browser: the server, its routes, and in `static/` the page."""
