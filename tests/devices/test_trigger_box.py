import os
import sys
from contextlib import closing

import numpy as np
import pytest

from tests.devices.driving import until
from tests.devices.trigger_boxes import PseudoBox
from tracker.devices.base import local_us
from tracker.devices.markers import trigger_box
from tracker.devices.markers.ports import MarkerSpec, open_markers, parse_markers
from tracker.errors import FovealError


@pytest.fixture
def box(tmp_path, monkeypatch):
    if not hasattr(os, "openpty"):
        pytest.skip("this system has no pseudo-terminals")
    monkeypatch.setattr(trigger_box, "CHECK_EVERY_S", 0.02)
    made = PseudoBox(tmp_path)
    yield made
    made.unplug()


def opened(box, make=None):
    return closing(open_markers(parse_markers(f"serial:{box.name}", make), local_us))


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (None, b"\0\x0a\0\x0a\0\xff\0"),
        ("brain-products", b"\0\x0a\0\x0a\0\xff\0"),
        ("biosemi", b"\x0a\x0a\xff"),
        ("cedrus", b"mp\x08\0\0\0mh\x0a\0mh\x0a\0mh\xff\0"),
    ],
)
def test_codes_that_come_at_once_each_get_a_whole_pulse(box, make, expected):
    with opened(box.plug_in(), make) as port:
        for code in (10, 10, 255):
            port.send(code, "picture", local_us())
    box.unplug()
    sent = port.take_sent()
    assert box.data == expected and [marker.code for marker in sent] == [10, 10, 255]
    assert np.diff([marker.time_us for marker in sent]).min() >= 10_000


def test_a_missing_or_busy_box_cannot_be_opened(box):
    with pytest.raises(FovealError, match=r"cannot be opened\. Check its cable"):
        opened(box)
    with opened(box.plug_in()), pytest.raises(FovealError, match="Close any other program"):
        opened(box)


def test_an_unplugged_box_is_noticed_with_no_marker_and_comes_back(box):
    with opened(box.plug_in()) as port:
        box.unplug()
        until(lambda: bool(port.problem))
        port.send(1, "lost", local_us())
        box.plug_in()
        until(lambda: not port.problem)
        port.send(2, "sent", local_us())
    box.unplug()
    assert [marker.label for marker in port.take_sent()] == ["sent"] and box.data.strip(b"\0") == b"\2"


def test_a_hung_box_holds_nothing_up(box, monkeypatch):
    monkeypatch.setattr(trigger_box, "CHECK_EVERY_S", 60)
    with opened(box.plug_in()) as port:
        box.hang()
        port.send(1, "picture", local_us())
        assert "stopped working" in port.problem and not port.take_sent()


@pytest.mark.parametrize("wrong", ["serial", "serial: ", "COM3", "lsl:x", ""])
def test_the_choice_is_read_or_refused(wrong):
    assert parse_markers("serial:/dev/a:b", "cedrus") == MarkerSpec("serial", "/dev/a:b", "cedrus")
    with pytest.raises(FovealError, match="serial:COM3, or lsl"):
        parse_markers(wrong)


def test_a_missing_box_is_named_even_if_no_ports_can_be_listed(monkeypatch):
    monkeypatch.setitem(sys.modules, "serial.tools.list_ports", None)
    with pytest.raises(FovealError, match=r"at nowhere cannot be opened.*Ports found: none"):
        open_markers(parse_markers("serial:nowhere"), local_us)
