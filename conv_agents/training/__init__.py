"""Playing a learner or a policy in a game, and measuring the run."""
