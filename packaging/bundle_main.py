"""The entry point of the bundled application, which is also the program of its own workers."""

import multiprocessing
import runpy
import sys

from lensview.cli.main import main

multiprocessing.freeze_support()
if sys.argv[1:2] == ["-m"]:  # lensview starts itself as it would start Python
    runpy.run_module(sys.argv[2], run_name="__main__")
else:
    sys.exit(main())
