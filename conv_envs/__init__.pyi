from .coordination import NetworkCoordinationEnv as NetworkCoordinationEnv
from .lexicon import LexiconGameEnv as LexiconGameEnv
from .network import Network as Network
from .network_files import load_network as load_network
from .network_files import read_network as read_network
from .observation import Observation as Observation
from .validation import InputError as InputError
from .version import RULES_VERSION as RULES_VERSION
