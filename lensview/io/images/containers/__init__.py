"""One module for each kind of file that can hold stamps. A new kind needs only a new module here.

Each has ``SUFFIXES``, in lower case; ``open_file(path)``, a context manager that gives an
`arrays.Container`; and a ``RANK``. In a folder only the lowest rank counts, so that previews beside
FITS files are no objects. `readers` finds the modules. Bands, noise maps, stacks and ids are then worked
out from the container's arrays, in the same way for every kind.
"""
