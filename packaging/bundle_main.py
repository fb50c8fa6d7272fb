"""The entry point of the bundled application, which is also the program of its own workers."""

import multiprocessing
import sys

from lensview.cli.main import main

multiprocessing.freeze_support()
sys.exit(main())
