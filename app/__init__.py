"""Foveal's windows and command line."""

import os

# Foveal's matrix products are small and many. OpenBLAS's threads spin while they wait for each other, which made
# an analysis several times slower whenever another program was busy. This must come before NumPy is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
