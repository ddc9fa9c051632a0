"""CPU milliseconds for one frame of the live view: playing a unit of time, and drawing it.

It draws in memory. A window adds its copy to the screen, and a notebook a JPEG of each frame.
"""

import argparse
from time import process_time

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from conv_agents import LiveView
from conv_experiments import Trial

CASES = {
    "coordination, lattice": ("coordination", {"network": "lattice", "mean_degree": 8}),
    "coordination, random": ("coordination", {}),
    "coordination, relinking": ("coordination", {"relink": 0.1}),
    "pairwise, voter": ("pairwise", {"learner": "voter"}),
    "lexicon, ring": ("lexicon", {"network": "ring", "learner": "majority"}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=2500)
    parser.add_argument("--frames", type=int, default=300)
    arguments = parser.parse_args()
    print("| Game | Mean | Median | 95th percentile |\n|---|--:|--:|--:|")
    for name, (game, settings) in CASES.items():
        trial = Trial.resolve(game, {"n_agents": arguments.agents, **settings})
        env, figure = trial.environment(), FigureCanvasAgg(Figure((10, 5.2))).figure
        view, times = LiveView(figure, env, trial.learner(env), seed=0), []
        view.step(arguments.frames)  # compiles
        view.reset()
        for _ in range(arguments.frames):
            began = process_time()
            view.step()
            times.append(1000 * (process_time() - began))
        figures = np.mean(times), *np.percentile(times, [50, 95])
        print(f"| {name} | " + " | ".join(f"{x:.0f}" for x in figures) + " |")


if __name__ == "__main__":
    main()
