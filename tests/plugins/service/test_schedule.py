from types import SimpleNamespace

from tagweave_plugins.service.schedule import LEASE_SECONDS, PRIVATE_SECONDS, Schedule

IDLE = {"version": 1, "settled": 1, "withdrawn": 0, "held": 0, "failures": 0}


class Timeline:
    def __init__(self, **state):
        self.state = IDLE | {"holder": None, "heartbeat": 0} | state
        self.schedule = Schedule(SimpleNamespace(**self.state), 60, now=0)

    def due_after(self, now, **changes):
        """The first whole second at which a refit is due, if the state changes so at `now`."""
        self.state |= changes
        self.schedule.observe(SimpleNamespace(**self.state), now)
        return next(filter(self.schedule.is_due, range(now, 1000)), None)


def test_a_post_waits_and_a_withdrawal_does_not():
    timeline = Timeline()
    assert timeline.due_after(1) is None
    assert timeline.due_after(10, version=2) == 70
    assert timeline.due_after(20, version=3) == 70
    assert timeline.due_after(30, version=4, withdrawn=4) == 30
    assert timeline.due_after(40, version=5, settled=4) == 100
    assert timeline.due_after(110, settled=5) is None


def test_changes_that_waited_through_a_restart_are_due():
    assert Timeline(version=2).due_after(0) == 0


def test_deleting_private_posts_cannot_keep_refits_running():
    timeline = Timeline()
    assert timeline.due_after(5, version=2, held=2) == 5
    assert timeline.due_after(8, version=4, held=4, settled=2) == 8 + PRIVATE_SECONDS


def test_a_lease_is_taken_over_only_when_its_heartbeat_stops():
    timeline = Timeline(version=2, withdrawn=2)
    assert timeline.due_after(1, holder="other", heartbeat=1) == 2 + LEASE_SECONDS
    assert timeline.due_after(5, heartbeat=2) == 6 + LEASE_SECONDS
    assert timeline.due_after(7) == 6 + LEASE_SECONDS


def test_failed_refits_are_tried_ever_less_often_until_a_deletion_comes():
    timeline = Timeline(version=2)
    assert [timeline.due_after(100 * n, failures=n) for n in (1, 2, 3)] == [110, 220, 340]
    assert timeline.due_after(301, version=3, withdrawn=3) == 311
