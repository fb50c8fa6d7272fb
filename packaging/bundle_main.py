"""The entry point of the bundled application, which is also the program of its own workers."""

import sys

import loky

from lensview.cli.main import main

loky.freeze_support()
sys.exit(main())
