"""The table that ends `convzoo sweep`."""

import pytest
from experiments.support import LEARNERS, stored, write_study

from conv_experiments import load, run_seed

SAME = """
class Same(Copier):
    def act(self, observation):
        return self.last
"""


@pytest.mark.slow
def test_sweep_prints_its_cells_and_report_reads_them(here, convzoo):
    with write_study(here, 9).open("a") as study:
        study.write('\n[grid]\nlearner = ["q", "gist-q"]\nn_actions = [2, 3]')
    assert "learner=gist-q n_actions=3" in convzoo("sweep study.toml --out out --runs 2").stdout
    assert stored("out") == 8
    assert convzoo("report out").stdout.strip().endswith("report.html")


def test_a_lexicon_sweep_shows_specificity_beside_the_time(here, convzoo):
    (here / "s.toml").write_text(
        'game = "lexicon"\nruns = 2\nsettings = {n_agents = 30, limit = 2}'
    )
    table = " ".join(convzoo("sweep s.toml --out out --jobs 1").stdout.split())
    assert table.endswith(f"values 0 of 2 over 2 {load('out').runs['specificity'].mean():.2f}")


def table_of(convzoo, status=0):
    return " ".join(convzoo("sweep study.toml --out out --jobs 1", status).stdout.split())


def test_a_sweeps_table_counts_failed_runs(here, convzoo):
    (here / "raise").touch()
    write_study(here, 6, learner="mine:Moody", at_seed=run_seed(0, 1), limit=300)
    table = table_of(convzoo, status=1)
    assert f"{load('out').runs['t90'].count()} of 6, 1 failed" in table


def test_a_sweeps_table_gives_no_time_for_agreement_at_the_start(here, convzoo):
    (here / "mine.py").write_text(LEARNERS + SAME)
    write_study(here, 3, learner="mine:Same")
    assert table_of(convzoo).endswith("0 of 3, 3 agreed from the start")


def test_a_sweeps_table_says_takeover_only_where_a_convention_stood(here, convzoo):
    write_study(here, 4, committed_share=0.3, limit=300)
    table = table_of(convzoo)
    assert "Takeover" not in table
    assert f"{load('out').runs['committed_won'].sum()} of 4 (" in table
    assert "chance is 50%" in table
    write_study(here, 4, committed_share=0.3, limit=300, committed_from="convention")
    table, runs = table_of(convzoo), load("out").runs
    assert "chance" not in table
    assert table.endswith(f"{runs['t_takeover'].count()} of {runs['convention_stood'].sum()}")
