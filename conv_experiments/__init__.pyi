from .execution.sweeps import RunsFailed as RunsFailed
from .execution.sweeps import sweep as sweep
from .planning.study import Study as Study
from .planning.trial import Trial as Trial
from .planning.trial import run_seed as run_seed
from .store import Results as Results
from .store import load as load
from .store import save_results as save_results
