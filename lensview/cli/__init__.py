"""The command line. Each command imports its machinery only when it runs."""

import os

# Stamps are too small to gain from threaded linear algebra, and the window would stutter. This has
# to come before numpy loads.
for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(_name, "1")
