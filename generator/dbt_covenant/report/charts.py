"""Where the marks of the HTML report's charts go, in the units of their SVG."""

import datetime as dt
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from dbt_covenant.report.landings import Landings
from dbt_covenant.report.summary import Summary, VolumeSeries

WIDTH, LEFT, TOP, BOTTOM = 960, 64, 16, 176
_ROW, _LABEL = 34, 125


@dataclass(frozen=True)
class DayAxis:
    days: Sequence[dt.date]

    @property
    def step(self) -> float:
        return (WIDTH - LEFT) / len(self.days)

    @property
    def ticks(self) -> Sequence[dt.date]:
        if len(self.days) > 100:
            return [day for day in self.days[:-5] if day.day == 1][:: math.ceil(len(self.days) / 370)]
        return self.days[:: 1 if len(self.days) <= 14 else 7]

    def label(self, day: dt.date) -> str:
        return f"{day:%b %Y}" if len(self.days) > 100 else f"{day.day} {day:%b}"

    def x(self, day: dt.date, across: float = 0.5) -> float:
        return round(LEFT + ((day - self.days[0]).days + across) * self.step, 1)


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    def y(self, value: float) -> float:
        """A value beyond the scale sits on its edge."""
        share = (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)
        return round(BOTTOM - share * (BOTTOM - TOP), 1)


@dataclass(frozen=True)
class VolumePlot:
    scale: Scale
    ticks: list[int]
    band: str
    line: str
    # The days outside the band that have room for a label, and whether it goes to the left.
    labels: dict[dt.date, bool]


def plot_volume(volume: VolumeSeries, axis: DayAxis) -> VolumePlot:
    most = max([1, *(point.rows for point in volume.days)])
    # The band is cut at twice the highest count, or a very high `max` would flatten the line.
    top = max([most, *(min(point.high or 0, 2 * most) for point in volume.days)])
    power = 10 ** max(0, math.floor(math.log10(top / 4)))
    step = next(size * power for size in (1, 2, 5, 10) if size * power * 4 >= top)
    ticks = list(range(0, math.ceil(top / step) * step + 1, step))
    scale = Scale(0, ticks[-1])

    band = "".join(
        f"M{axis.x(point.day, 0)} {scale.y(point.low or 0)}H{axis.x(point.day, 1)}"
        f"V{scale.y(math.inf if point.high is None else point.high)}H{axis.x(point.day, 0)}Z"
        for point in volume.days
        if point.low is not None or point.high is not None
    )
    # The line breaks where a day has no count.
    stretches = groupby(enumerate(volume.days), key=lambda item: item[1].day.toordinal() - item[0])
    line = "".join(
        "M" + "L".join(f"{axis.x(point.day)} {scale.y(point.rows)}" for _, point in stretch) for _, stretch in stretches
    )
    marks = {point.day: (axis.x(point.day), scale.y(point.rows)) for point in volume.days if point.is_outside}
    return VolumePlot(scale, ticks, band, line, _place_labels(marks))


def _place_labels(marks: dict[dt.date, tuple[float, float]]) -> dict[dt.date, bool]:
    taken, labels = [(x - 5, x + 5, y) for x, y in marks.values()], {}
    for day, (x, y) in marks.items():
        sides = [True, False] if day + dt.timedelta(1) in marks else [False, True]
        for leftwards in sides:
            start, end = (x - _LABEL, x - 6) if leftwards else (x + 6, x + _LABEL)
            is_free = not any(left < end and start < right and abs(level - y) < 13 for left, right, level in taken)
            if is_free and start > LEFT and end < WIDTH:
                taken.append((start, end, y))
                labels[day] = leftwards
                break
    return labels


def abbreviate_count(count: int) -> str:
    size, letter = (10**9, "B") if count >= 10**9 else (10**6, "M") if count >= 10**6 else (1, "")
    return f"{count / size:,g}{letter}"


def scale_landings(landings: Landings) -> Scale:
    """Minutes after the deadline, up to a day, with room for a label above each mark."""
    minutes = [0, *(min(landing.minutes_late or 0, 1440) for landing in landings.days)]
    room = max(30, (max(minutes) - min(minutes)) / 4)
    return Scale(min(minutes) - room, max(minutes) + room)


@dataclass(frozen=True)
class BoundaryMap:
    """Three columns of boxes, as a label and its y position, and the pairs of y positions that lines join."""

    height: float
    producers: dict[str, float]
    contracts: dict[str, float]
    consumers: dict[str, float]
    owned: list[tuple[float, float]]
    read: list[tuple[float, float, str]]
    violated: set[str]


def map_boundaries(summary: Summary) -> BoundaryMap:
    listed = sorted(summary.coverage, key=lambda one: one.owner)
    owners = {f"{one.contract} {one.version}": one.owner for one in listed}
    places = {name: index for index, name in enumerate(owners)}
    reads: dict[str, list[int]] = {}
    for use in summary.boundaries:
        reads.setdefault(use.team, []).append(places[f"{use.contract} {use.version}"])
    # A team stands level with what it reads, so that few lines cross.
    teams = sorted(reads, key=lambda team: (sum(reads[team]) / len(reads[team]), team))
    height = _ROW * max(len(owners), len(teams))

    def column(labels: Sequence[str]) -> dict[str, float]:
        return {label: round(_ROW + (index + 0.5) * height / len(labels), 1) for index, label in enumerate(labels)}

    producers, contracts, consumers = column([*dict.fromkeys(owners.values())]), column([*owners]), column(teams)
    majors = {(entry.contract, entry.version.split(".")[0]) for entry in summary.violations}
    return BoundaryMap(
        height + _ROW,
        producers,
        contracts,
        consumers,
        [(producers[owner], contracts[name]) for name, owner in owners.items()],
        [
            (contracts[f"{use.contract} {use.version}"], consumers[use.team], f"{use.consumer}: {use.fields_in_words}")
            for use in summary.boundaries
        ],
        {f"{one.contract} {one.version}" for one in listed if (one.contract, one.version.split(".")[0]) in majors},
    )
