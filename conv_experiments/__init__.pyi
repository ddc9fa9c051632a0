from .store import Results as Results
from .store import load as load
from .store import save_results as save_results
from .study import Study as Study
from .sweeps import RunsFailed as RunsFailed
from .sweeps import sweep as sweep
from .trial import Trial as Trial
from .trial import run_seed as run_seed
