"""Settings for the whole suite."""

from importlib.util import find_spec

# PettingZoo's compliance tests also run in environments that have only pytest.
if find_spec("hypothesis"):
    from hypothesis import HealthCheck, settings

    # Every run tries the same examples. There is no deadline, since a first call may compile.
    settings.register_profile(
        "seeded",
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    settings.load_profile("seeded")
