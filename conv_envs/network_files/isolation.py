"""Read in a new process where this one would hang or crash.

multiprocessing can't do it, since the workers of its pools may not start processes.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from conv_envs.validation import InputError

# polars' threads don't survive a fork, and a child that uses it then waits for them for ever.
polars_at_forks: list[bool] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: polars_at_forks.append("polars" in sys.modules))

_PROGRAM = """
import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
function, arguments = pickle.load(sys.stdin.buffer)
try:
    answer = function(*arguments)
except Exception as error:
    answer = error
pickle.dump(answer, sys.stdout.buffer)
"""


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    request = pickle.dumps(sys.path) + pickle.dumps((function, arguments))
    process = subprocess.run([sys.executable, "-Pc", _PROGRAM], input=request, capture_output=True)
    if process.returncode:
        raise InputError(f"the reader crashed (code {process.returncode}). Is the file damaged?")
    answer = pickle.loads(process.stdout)
    if isinstance(answer, Exception):
        raise answer
    return answer
