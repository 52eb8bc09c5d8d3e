"""The gate as the manual describes it, in plain Python, and random edits to a table for it to judge."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

STATUSES = ["pending", "paid", "refunded"]


class Order(NamedTuple):
    id: int | None
    status: str
    qty: int
    hour: int | None
    code: str
    buyer: int


@dataclass
class PlainGate:
    # None for a gate that takes every batch whole.
    lookback: int | None = None
    # A number of rows, or a share of the batch.
    most_held: int | float | None = None
    clock: int = 1000

    accepted: set = field(default_factory=set)
    mark: int | None = None
    is_shut: bool = False
    open_rejects: set = field(default_factory=set)
    ever_held: set = field(default_factory=set)
    repeated: set = field(default_factory=set)
    # The rows and the mark from before the last batch that changed anything, and the rejects resolved since.
    way_back: tuple | None = None

    def build(self, upstream):
        """Returns `published`, `held`, `refused` or `shut`."""
        if self.is_shut:
            return "shut"
        start = None if self.lookback is None or self.mark is None or not self.accepted else self.mark - self.lookback
        batch = [row for row in upstream if start is None or self.is_read(row, start)]
        keys = {row.id for row in batch}
        kept = [row for row in self.accepted if start is not None and row.hour < start and row.id not in keys]
        earlier = {row.id: row for row in self.accepted}

        copies = Counter(row.id for row in batch)
        bad = [row for row in batch if breaks_a_rule(row, earlier.get(row.id)) or copies[row.id] > 1]
        self.repeated |= {row for row in batch if copies[row.id] > 1}
        held, good, last_good = [], batch, []
        while True:
            codes = Counter(row.code for row in (*kept, *good, *last_good))
            bad = [row for row in good if row in bad or codes[row.code] > 1]
            if not bad:
                break
            held += bad
            if self.most_held is None:
                break
            good = [row for row in good if row not in bad]
            last_good += [earlier[key] for key in {row.id for row in bad} if key in earlier]

        self.open_rejects |= set(held)
        if self.way_back:
            self.way_back[3].difference_update(held)
        if held and self.is_too_many(held, batch, start):
            return "refused"
        self.publish({*kept, *good, *last_good}, set(held))
        return "held" if held else "published"

    def is_read(self, row, start):
        lost_keys = {reject.hour for reject in self.open_rejects if reject.id is None or reject in self.repeated}
        held_keys = {reject.id for reject in self.open_rejects} - {None}
        return row.hour is None or row.hour >= start or row.id in held_keys or row.hour in lost_keys

    def is_too_many(self, held, batch, start):
        if not isinstance(self.most_held, float):
            return len(held) > (self.most_held or 0)
        known = 0 if start is None else sum(row in self.ever_held for row in held)
        return len(held) - known > self.most_held * (len(batch) - known)

    def publish(self, rows, held):
        if rows != self.accepted:
            self.way_back = (self.accepted, self.mark, set(), set()) if self.accepted else None
        if self.way_back:
            self.way_back[2].update(self.open_rejects - held)
            self.way_back[3].update(self.ever_held - held)
        self.accepted, self.open_rejects, self.ever_held = rows, set(held), set(held)
        self.mark = max((row.hour for row in rows if row.hour <= self.clock), default=None)

    def roll_back(self):
        if self.is_shut or not self.way_back:
            return False
        self.accepted, self.mark, resolved, held = self.way_back
        self.open_rejects |= resolved
        self.ever_held |= held
        self.way_back, self.is_shut = None, True
        return True


def breaks_a_rule(row, earlier):
    if row.id is None or row.hour is None or row.status not in STATUSES or row.qty < 0:
        return True
    return earlier is not None and (
        STATUSES.index(row.status) < STATUSES.index(earlier.status) or row.buyer != earlier.buyer
    )


class Producer:
    """A table that people load, edit, spoil and mend."""

    def __init__(self, random):
        self.random, self.hour, self.last_id = random, 0, 0
        self.rows, self.spoilt = [], {}
        for _ in range(8):
            self.insert()

    def edit(self):
        """A few edits. What was spoilt before is more often mended than not."""
        for bad in [bad for bad in self.spoilt if self.random.random() < 0.7]:
            if bad in self.rows:
                self.rows[self.rows.index(bad)] = self.spoilt[bad]
            del self.spoilt[bad]
        edits = [self.insert] * 4 + [self.update] * 2 + [self.spoil] * 2 + [self.edit_quietly, self.delete]
        for edit in self.random.choices(edits, k=self.random.choice([0, 2, 4, 6])):
            edit()

    def new_row(self):
        self.last_id += 1
        self.hour += self.random.choice([0, 1, 3])
        hour = self.random.choice([self.hour] * 8 + [max(0, self.hour - 4), 5000])
        return Order(self.last_id, self.random.choice(STATUSES[:2]), 1, hour, f"c{self.last_id}", self.last_id % 3)

    def take_row(self):
        sound = [row for row in self.rows if row not in self.spoilt]
        if len(sound) < 3:
            return self.new_row()
        return self.rows.pop(self.rows.index(self.random.choice(sound)))

    def insert(self):
        self.rows.append(self.new_row())

    def update(self):
        row = self.take_row()
        status = self.random.choice(STATUSES[STATUSES.index(row.status) :])
        self.rows.append(row._replace(status=status, qty=row.qty + 1, hour=self.hour))

    def edit_quietly(self):
        row = self.take_row()
        self.rows.append(row._replace(qty=row.qty + 10))

    def delete(self):
        self.take_row()

    def spoil(self):
        row = (self.new_row() if self.random.random() < 0.5 else self.take_row())._replace(hour=self.hour)
        faults = [{"status": "lost"}, {"qty": -1}, {"hour": None}, {"id": None}, {"status": "pending"}, {"buyer": 9}]
        fault = self.random.choice([*faults, {"code": self.random.choice(self.rows).code}, None])
        if fault is None:
            # Two new rows of one key. The second is mended by a key of its own.
            self.rows.append(row)
            first = self.new_row()
            row = self.new_row()._replace(hour=first.hour)
            self.rows.append(first)
            fault = {"id": first.id}
        self.rows.append(row._replace(**fault))
        self.spoilt[self.rows[-1]] = row
