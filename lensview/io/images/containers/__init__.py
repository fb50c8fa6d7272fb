"""One module for each kind of file that can hold stamps. A new kind needs only a new module here.

Each has ``SUFFIXES``, in lower case, and ``open_file(path)``: a context manager that gives an
`arrays.Container`. `readers` finds them. Bands, noise maps, stacks and ids are then worked out from the
container's arrays, in the same way for every kind.
"""
