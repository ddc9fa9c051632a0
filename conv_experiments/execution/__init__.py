"""Getting a plan's runs played: in this process, in worker processes, or on a Dask cluster.

Each executor is a generator. It takes batches from a Backlog, and yields each with its outcome.
"""
