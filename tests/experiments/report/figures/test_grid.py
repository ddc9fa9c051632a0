"""Panels keep to the rows and columns of a study's grid."""

import itertools

import pytest

from conv_experiments.report.figures.grid import places, subgrid


def keys_of(**sizes):
    axes = ([(name, value) for value in range(size)] for name, size in sizes.items())
    return list(itertools.product(*axes))


@pytest.mark.parametrize(("rows", "columns"), [(2, 2), (2, 5), (5, 3), (3, 4), (8, 2)])
def test_a_row_holds_one_value_of_a_setting_even_beside_a_gap(rows, columns):
    keys = keys_of(a=rows, b=columns)
    if rows > 2:
        del keys[1]
    found = places(keys, 4)
    assert len(set(found)) == len(keys)
    for side in 0, 1:
        assert (
            len({(key[side], place[side]) for key, place in zip(keys, found, strict=True)})
            == (rows, columns)[side]
        )


def test_panels_that_form_no_grid_fill_the_columns():
    keys = [(("a", n), ("b", n)) for n in range(4)]
    assert places(keys, 3) == [(0, 0), (0, 1), (0, 2), (1, 0)]


def test_a_large_grid_is_thinned_to_a_grid_with_its_corners():
    keys = keys_of(a=11, b=5)
    kept = subgrid(keys, keys, 12)
    assert kept == list(itertools.product(*(sorted(set(axis)) for axis in zip(*kept, strict=True))))
    assert (len(kept), kept[0], kept[-1]) == (12, keys[0], keys[-1])
