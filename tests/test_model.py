"""Random stories, told to vac and to a model simple enough to trust."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from kit import MEMORY_DISK, listing, put

from vac import Workspace, WriteRefused

NAMES = st.sampled_from(["./a.txt", "./b.txt", "out/c.txt"])
TEXTS = st.sampled_from([b"", b" \n", b"x\n", b"x\n" * 2, b"y\n" * 4, b"z\n" * 7, b"w\n" * 12])
FLOOR = 2


def halves(old, new):
    return old.count(b"\n") >= 4 and 2 * len(new) < len(old)


class Story(RuleBasedStateMachine):
    @initialize(ledger=st.booleans(), names=st.sets(NAMES, min_size=1))
    def start(self, ledger, names):
        self.base = Path(tempfile.mkdtemp(dir=MEMORY_DISK))
        self.root, self.ledger = self.base / "root", self.base / "ledger" if ledger else None
        self.ws = Workspace(self.root, min_lines=FLOOR, ledger=self.ledger)
        self.disk, self.required = {}, []
        self.change_task(names)

    def teardown(self):
        if hasattr(self, "ws"):
            self.ws.end_task()
            shutil.rmtree(self.base)

    @rule(names=st.sets(NAMES))
    def change_task(self, names):
        assert bool(self.ws.end_task()) == (self.written() == self.required != [])
        if self.ledger:
            self.ws.forget()  # The model knows nothing of tasks that failed before.
        self.required, self.receipts, self.last = sorted(names), {}, {}
        self.found = {name: self.disk[name] for name in names if self.disk.get(name)}
        self.ws = Workspace(self.root, self.required or None, min_lines=FLOOR, ledger=self.ledger)

    @precondition(lambda self: self.ledger and self.required)
    @rule()
    def restart(self):
        self.ws = Workspace.resume(self.root, self.ledger)

    @rule(name=NAMES, text=TEXTS, append=st.booleans())
    def write(self, name, text, append):
        old = self.disk.get(name, b"")
        new, own = old + text if append else text, text.count(b"\n")
        if append and self.receipts.get(name, (None,))[0] == old:
            own += self.receipts[name][1]
        earlier = old, self.found.get(name, b""), self.last.get(name, b"")
        expected, is_halved = None, any(halves(each, new) for each in earlier)
        if self.required and name not in self.required:
            expected = "delivery"
        elif not text.strip():
            expected = "empty"
        elif not append and self.required and own < FLOOR:
            expected = "too_small"
        elif not append and is_halved:
            expected = "overwrite"
        before = listing(self.root)
        try:
            receipt = self.ws.write_and_verify(name, text, append)
        except WriteRefused as refusal:
            assert refusal.reason == expected and listing(self.root) == before
            return
        assert expected is None
        self.disk[name] = new
        if self.required:
            counts = own >= FLOOR and not is_halved
            self.receipts[name] = new, own, counts
            self.found.setdefault(name, old)
            if counts:
                self.last[name] = new
        assert receipt.delivery_complete == (self.written() == self.required != [])

    @rule(name=NAMES, text=TEXTS)
    def edit_outside(self, name, text):
        self.disk[name] = put(self.root / name, text).read_bytes()

    @rule(name=NAMES)
    def delete_outside(self, name):
        if self.disk.pop(name, None) is not None:
            (self.root / name).unlink()

    def written(self):
        receipts = [(name, *self.receipts[name]) for name in self.required if name in self.receipts]
        return [
            name for name, data, _, counts in receipts if self.disk.get(name) == data and counts
        ]

    @invariant()
    def the_audit_agrees(self):
        state = self.ws.delivery_state()
        assert state["written"] == self.written()
        assert state["missing"] == [name for name in self.required if name not in self.disk]
        assert bool(state) == (self.written() == self.required != [])
        files = {path: data for path, data in listing(self.root).items() if data is not False}
        assert files == {name.removeprefix("./"): data for name, data in self.disk.items()}


TestStories = Story.TestCase
TestStories.settings = settings(
    derandomize=True, database=None, deadline=None, max_examples=40, stateful_step_count=30
)
