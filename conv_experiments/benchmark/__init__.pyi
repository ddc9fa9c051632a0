from .aggregate import interquartile_mean as interquartile_mean
from .held_out import evaluate as evaluate
from .stored_runs import scores as scores
from .table import write_table as write_table
from .task import tasks as tasks
from .training import make as make
