"""Text and pictures of a game."""


class Renderer:
    def __init__(self, core: object) -> None:
        self._core = core
