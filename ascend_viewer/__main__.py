import sys

from ascend_viewer.cli import main

if __name__ == "__main__":
    sys.exit(main())
