import re

import numpy as np

from tdgammon.engine.match_equity import match_equity

NEEDS = range(1, 65)
TABLE = np.array([[match_equity(mine, theirs, False) for theirs in NEEDS] for mine in NEEDS])


def test_every_point_helps_all_the_way_to_64():
    assert (np.diff(TABLE, axis=1) > 0).all() and (np.diff(TABLE, axis=0) < 0).all()
    assert np.allclose(TABLE + TABLE.T, 1, atol=1e-4)
    assert (np.diff([match_equity(needs, 1, True) for needs in NEEDS]) < 0).all()


def test_long_matches_are_priced_much_as_gnubg_prices_them(ask_gnubg):
    rows = re.findall(r"^ *\d+-away((?: +[\d.]+){64}) *$", ask_gnubg("show matchequitytable 64"), re.MULTILINE)
    assert np.abs(np.array([row.split() for row in rows[:64]], float) / 100 - TABLE).max() < 0.015
