"""The bundle's entry point."""

import sys

from ascend_viewer.cli import main

sys.exit(main())
