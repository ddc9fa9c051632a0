from .held_out import evaluate as evaluate
from .task import tasks as tasks
from .training import make as make
