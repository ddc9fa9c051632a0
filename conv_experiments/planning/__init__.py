"""From a study or a command line to the trials to play."""
