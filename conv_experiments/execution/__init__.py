"""Getting a plan's runs played: in this process, in worker processes, or on a Dask cluster.

A `Backlog` hands out batches. `dispatch` feeds them to a pool, which is `Workers` or a `Cluster`,
and yields each with its outcome. `local` does the same without a pool, or chooses between the two.
"""
