"""Read the network files that people download and export."""

from conv_envs.network_files.reading import load_network, read_network
from conv_envs.network_files.report import NetworkFile

__all__ = ["NetworkFile", "load_network", "read_network"]
