"""What every game is built on: the world, its rules and changes, and the PettingZoo API."""
