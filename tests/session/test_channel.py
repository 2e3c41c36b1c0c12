import multiprocessing

from tracker.channel import Channel


def test_messages_come_in_order_and_looking_for_more_never_waits_for_one():
    """With `queue.SimpleQueue`, a look that overran its time limit waited for ever, once in some thousands."""
    ours, theirs = multiprocessing.Pipe()
    channel = Channel(ours)
    for number in range(5000):
        theirs.send(("number", number))
        assert channel.receive(60) == [("number", number)]
        assert channel.receive(1e-7) == channel.receive() == []
    theirs.close()
    channel.close()
    assert (channel.receive(), channel.open) == ([], False)
