import os

# Tests are small, and would all run general programs. Those that are about them ask for them.
os.environ.setdefault("CLFLEET_PROGRAMS", "specialized")
