import sys

from playground.desktop.cli import main

sys.exit(main())
