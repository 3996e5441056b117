import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from briarpatch.protecting.gathering import Gatherer


def views(*levels):
    return [np.full((2, 2, 3), level, np.uint8) for level in levels]


def test_views_that_arrive_during_a_call_share_the_next_and_get_their_own_rows():
    batches, busy, go = [], threading.Event(), threading.Event()

    def network(batch):
        batches.append(len(batch))
        busy.set()
        assert go.wait(30)
        return batch[:, 0, 0].astype(np.float32)

    gather = Gatherer(network, most_views=4)
    with ThreadPoolExecutor(7) as pool:
        calls = [pool.submit(gather, views(0))]
        assert busy.wait(30)
        calls += [pool.submit(gather, views(level)) for level in range(1, 7)]
        while len(gather._waiting) < 6:
            go.wait(0.001)
        go.set()
    assert batches == [1, 4, 2]
    assert [call.result().tolist() for call in calls] == [[[level] * 3] for level in range(7)]


def test_a_failed_batch_fails_its_callers_and_no_later_one():
    def network(batch):
        if batch.max() == 13:
            raise ValueError("unlucky")
        return batch[:, 0, 0]

    gather = Gatherer(network, most_views=2)
    with pytest.raises(ValueError, match="unlucky"):
        gather(views(1, 13, 2))
    assert gather(views(3, 4, 5))[:, 0].tolist() == [3, 4, 5]
