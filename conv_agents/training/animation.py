"""A run as an animated GIF."""

from pathlib import Path

import numpy as np
from pettingzoo import ParallelEnv
from PIL import Image, ImageDraw

from conv_agents.measurement.moments import Moment
from conv_agents.protocol.declarations import game_of
from conv_envs.rendering.picture import COLOURS, SIZE, Palette, Picture, require_drawable
from conv_envs.validation import InputError

MOST_FRAMES = 100
_CAPTION_HEIGHT = 28


class Animation:
    """Films a run. Pass it to `train` as `watch`, and then `save` it.

    Agents are coloured by what adoption measures: the action played, or the whole policy. Long runs
    are thinned evenly.

    Args:
        env: the game that will be played, wrapped or not.
    """

    def __init__(self, env: ParallelEnv) -> None:
        self._core = game_of(env).core
        require_drawable(self._core.n_agents)
        self._palette = Palette(self._core.settings)
        self._frames: list[tuple] = []
        self._seen, self._stride = 0, 1

    def __call__(self, moment: Moment) -> None:
        core = self._core
        caption = f"{core.time_unit} {moment.time:,}    adoption {moment.adoption:.0%}"
        self._last = caption, core.network, self._palette.slots(moment.lexicons), core.committed
        if self._seen % self._stride == 0:
            self._frames.append(self._last)
        if len(self._frames) > MOST_FRAMES:
            self._frames, self._stride = self._frames[::2], 2 * self._stride
        self._seen += 1

    def save(self, path: str | Path) -> None:
        """Write the frames so far to `path`, as a GIF."""
        if not self._frames:
            raise InputError("nothing to save: pass the animation to train() as watch= first")
        picture, palette, images = Picture(self._core.starting_network), _gif_palette(), []
        ending = [] if self._frames[-1] is self._last else [self._last]
        for caption, *scene in self._frames + ending:
            image = Image.new("RGB", (SIZE, SIZE + _CAPTION_HEIGHT), "white")
            image.paste(Image.fromarray(picture.draw(*scene)), (0, _CAPTION_HEIGHT))
            ImageDraw.Draw(image).text((8, 5), caption, fill="black", font_size=16)
            images.append(image.quantize(palette=palette, dither=Image.Dither.NONE))
        durations = [120] * (len(images) - 1) + [2000]
        images[0].save(
            path, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0
        )


def _gif_palette() -> Image.Image:
    """One small palette for all frames, so that a frame stores only what changed."""
    greys = np.repeat([0, 60, 120, 170, 200, 214, 228, 242, 255], 3)
    tints = [COLOURS, (COLOURS.astype(int) + 235) // 2]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.concatenate([greys, np.ravel(tints)]).tolist())
    return palette
