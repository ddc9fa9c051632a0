from .pages import write_reproduction as write_reproduction
from .parts import PARTS as PARTS
from .parts import studies as studies
