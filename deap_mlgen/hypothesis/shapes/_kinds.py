"""The kinds of shape, as kernels and files know them. A region's kind is its number of faces."""

OWN, BOX, BALL = 0, -1, -2
