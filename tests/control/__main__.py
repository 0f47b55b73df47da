import sys

from tests.control.command import main

sys.exit(main(sys.argv[1:]))
