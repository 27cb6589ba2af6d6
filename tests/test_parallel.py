"""Tests of `imgquant.parallel`."""

import threading

import pytest

from imgquant.parallel import get_thread_count, thread_imap, thread_limit, thread_map


@pytest.fixture(autouse=True)
def use_three_threads():
    with thread_limit.set(3):
        yield


def test_thread_map_preserves_order():
    assert thread_map(str, range(100)) == [str(number) for number in range(100)]


def test_thread_map_runs_items_concurrently():
    barrier = threading.Barrier(3, timeout=60)
    assert sorted(thread_map(lambda _: barrier.wait(), range(3))) == [0, 1, 2]


def test_nested_maps_are_limited_to_one_thread():
    assert thread_map(lambda _: get_thread_count(), range(6)) == [1] * 6


def test_thread_map_restores_the_thread_limit():
    thread_map(str, range(6))
    assert get_thread_count() == 3


def test_thread_map_raises_the_exception_of_a_worker():
    with pytest.raises(ZeroDivisionError):
        thread_map(lambda divisor: 1 / divisor, [3, 2, 1, 0, 4])


@pytest.mark.parametrize("max_in_flight", [1, 4])
def test_thread_imap_preserves_order(max_in_flight):
    assert list(thread_imap(str, range(50), max_in_flight)) == [str(number) for number in range(50)]


def test_thread_imap_consumes_at_most_max_in_flight_items_ahead():
    items = iter(range(50))
    results = thread_imap(str, items, 4)
    next(results)
    results.close()
    assert next(items) == 4
