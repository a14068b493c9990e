"""Installed as `pyopencl.py`, so that `import pyopencl` fails where there is no PyOpenCL.

FerroCL's driver lies in the folder `pyopencl`, which on its own Python would take for an empty package. PyOpenCL in the
same place goes before this file, and one further along the path is imported from here.
"""

import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

here = Path(__file__).resolve().parent
spec = PathFinder.find_spec(__name__, [folder for folder in sys.path if Path(folder).resolve() != here])
if spec is None or spec.loader is None or spec.origin is None:
    raise ModuleNotFoundError(f"No module named {__name__!r}", name=__name__)
sys.modules[__name__] = module_from_spec(spec)
spec.loader.exec_module(sys.modules[__name__])
