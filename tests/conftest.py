import os

# Tests outside tests/gui draw too, and must not need that folder to be collected.
os.environ["QT_QPA_PLATFORM"] = "offscreen"
