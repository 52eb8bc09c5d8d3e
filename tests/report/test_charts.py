import datetime as dt

import pytest

from dbt_covenant.report.charts import BOTTOM, TOP, DayAxis, plot_volume
from dbt_covenant.report.summary import DailyCount, VolumeSeries

DAYS = [dt.date(2026, 1, 1) + dt.timedelta(offset) for offset in range(240)]


def plot(*points):
    return plot_volume(VolumeSeries("orders", "1.0.0", "", list(points)), DayAxis(DAYS))


@pytest.mark.dbt
def test_of_a_run_of_bad_days_only_the_ends_are_labelled():
    assert plot(*(DailyCount(day, 0, 5, 9, "failed") for day in DAYS[100:110])).labels == {
        DAYS[100]: True,
        DAYS[109]: False,
    }


def test_the_line_breaks_where_a_day_has_no_count():
    assert plot(*(DailyCount(DAYS[index], 7, 5, 9, "passed") for index in (0, 1, 3, 4))).line.count("M") == 2


@pytest.mark.parametrize("rows", [0, 1, 5, 999, 7_000_000_000])
def test_any_count_fits_and_a_generous_maximum_does_not_flatten_it(rows):
    found = plot(DailyCount(DAYS[0], rows, None, 1e15, "passed"))
    assert 2 <= len(found.ticks) <= 5
    assert rows <= found.ticks[-1] <= 3 * max(rows, 1)
    assert TOP <= found.scale.y(rows) <= BOTTOM
