from .curves import plot_runs as plot_runs
from .summary import compare as compare
from .summary import summarise as summarise
from .writing import write_report as write_report
