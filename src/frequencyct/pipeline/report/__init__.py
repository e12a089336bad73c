"""The HTML page that shows what a run did. It holds no path, and no text of the input's."""
