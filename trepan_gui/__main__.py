import sys

from trepan_gui.main import main

sys.exit(main())
