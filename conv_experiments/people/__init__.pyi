from .fitting import ChoiceScore as ChoiceScore
from .fitting import fit as fit
from .fitting import score as score
from .reading import read_choices as read_choices
from .rerunning import rerun as rerun
