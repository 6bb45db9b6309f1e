"""The command `sweep` of an installed wheel. Importing the package would wait for NumPy."""

import importlib.util
import os
import sys

package = importlib.util.find_spec("sweep")
if package is None or package.origin is None:
    sys.exit("sweep: error: this Python does not find the package; install it again")
os.execv(os.path.join(os.path.dirname(package.origin), "program/bin/sweep"), sys.argv)
