"""The parts of the live view that change from frame to frame."""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

from conv_agents.viewing.live_run import EFFICACY_COLUMN, LiveRun
from conv_agents.viewing.result_plot import frame_for_shares
from conv_agents.viewing.screens import screen_of
from conv_envs.engine.world import World
from conv_envs.rendering.picture import COLOURS, OTHER, SIZE, Picture
from conv_envs.summaries import printable

FIRST_SPAN = 64  # units of time on the axis, which doubles whenever the run outgrows it
BLACK = 0, 0, 0

Colour = tuple[int, ...]


class LivePanels:
    """Draws the network, the curves, the legend and the clock over a saved background.

    Drawing a whole figure takes several frames' time, so that happens only when the axes change.

    Args:
        figure: in which to draw.
        world: the game.
        floor: the share of the figure's height that the controls take, on the right.
    """

    def __init__(self, figure: Figure, world: World, floor: float) -> None:
        self._figure, self._unit = figure, world.time_unit
        self._curves = figure.add_axes((0.56, floor + 0.09, 0.42, 0.7 - floor))
        frame_for_shares(self._curves, self._unit)
        styles: list[Any] = [{"color": colour / 255, "linewidth": 1.2} for colour in COLOURS]
        styles.append({"color": "k", "linewidth": 0.7})
        self._lines = [self._curves.plot([], [], animated=True, **style)[0] for style in styles]
        self.bitmaps, self.screen = Bitmaps(), screen_of(figure.canvas)
        figure.add_artist(self.bitmaps)
        self._picture: Picture | None = None
        self._picture_seed = -1
        self._background: Any = None
        figure.canvas.mpl_connect("draw_event", self._after_drawing)

    def show(self, run: LiveRun, state: str) -> None:
        """Draw a run as it stands. `state` is a word for the clock, such as "paused"."""
        world, moment, bitmaps = run.measurement.world, run.moment, self.bitmaps
        if self._picture is None or (self._picture_seed != run.seed and not world.source.given):
            self._picture, self._picture_seed = Picture(world.starting_network), run.seed
        bitmaps.network = self._picture.draw(world.network, run.colours, world.committed)
        clock = f"{self._unit} {moment.time:,}    adoption {moment.adoption:.0%}"
        bitmaps.clock = f"{clock}    seed {run.seed}    {state}"
        places, bounds = run.shares.points()
        names = run.names() | ({OTHER: "other or none"} if np.nanmax(bounds[:, OTHER]) else {})
        for column, line in enumerate(self._lines):
            line.set_data(places + run.measurement.first_time, bounds[:, column])
            line.set_visible(column in names or column == EFFICACY_COLUMN)
        bitmaps.legend = [("●", tuple(COLOURS[k].tolist()), name) for k, name in names.items()]
        bitmaps.legend += [("○", BLACK, "committed")] * bool(world.committed.any())
        bitmaps.legend += [("—", BLACK, "efficacy")]
        canvas: Any = self._figure.canvas
        span = max(FIRST_SPAN, 1 << (run.shares.length - 1).bit_length())
        if self._background is None or self._curves.get_xlim() != (0, span):
            self._curves.set_xlim(0, span)
            canvas.draw()
        else:
            canvas.restore_region(self._background)
            self._draw_what_moves()
            self.screen.send_frame()

    def _after_drawing(self, event: Any) -> None:
        if event.canvas.is_saving():  # axes then draw their lines themselves
            self.bitmaps.draw(event.renderer)
            self._background = None
        else:
            self._background = event.canvas.copy_from_bbox(self._figure.bbox)
            self._draw_what_moves()

    def _draw_what_moves(self) -> None:
        for artist in (self.bitmaps, *reversed(self._lines)):
            self._figure.draw_artist(artist)


class Bitmaps(Artist):
    """The network, the clock and the legend. Matplotlib's own images and text take too long.

    Attributes:
        legend: for each entry a symbol, its colour and a name.
    """

    def __init__(self) -> None:
        super().__init__()
        self.set_animated(True)
        self.network, self.clock = np.full((SIZE, SIZE, 3), 255, np.uint8), ""
        self.legend: list[tuple[str, Colour, str]] = []

    def draw(self, renderer: Any) -> None:
        left, bottom, width, height = self.figure.bbox.bounds
        context, zoom = renderer.new_gc(), renderer.get_image_magnification()

        def put(pixels: np.ndarray, x: float, y: float) -> None:
            renderer.draw_image(context, left + x * width, bottom + y * height, pixels[::-1])

        side = min(0.47 * width, 0.91 * height)
        pixels, em = max(round(side * zoom), 1), max(side * zoom / 40, 1)
        image = Image.fromarray(self.network).resize((pixels, pixels), Image.Resampling.BILINEAR)
        put(np.array(image.convert("RGBA")), 0.245 - side / width / 2, 0.465 - side / height / 2)
        put(_text(self.clock, BLACK, 1.25 * em), 0.02, 0.94)
        for place, (symbol, colour, name) in enumerate(self.legend):
            x, y = 0.53 + 0.157 * (place % 3), 0.82 + 0.034 * (place // 3)
            put(_text(symbol, colour, em), x, y)
            put(_text(printable(name, 20), BLACK, em), x + 0.015, y)
        context.restore()


@lru_cache(maxsize=64)
def _text(text: str, colour: Colour, size: float) -> np.ndarray:
    font = ImageFont.truetype(str(font_manager.findfont(font_manager.FontProperties())), size)
    image = Image.new("RGBA", (int(font.getlength(text)) + 2, int(1.3 * size) + 1), (*colour, 0))
    ImageDraw.Draw(image).text((0, 0), text, colour, font)
    return np.array(image)
