from .pages import verdict_table as verdict_table
from .pages import write_reproduction as write_reproduction
from .parts import PARTS as PARTS
from .parts import reproduced_paper as reproduced_paper
from .parts import studies as studies
