from ascend_viewer.analysis.host.launches import operator_launches
from tests.support.build import rank_of


def test_a_kernel_is_traced_through_the_queue_and_not_by_time():
    rank = rank_of(
        operators="start_us duration_us stream \n 100 5 1 \n 100 5 2 \n 200 5 1",
        flows="""
        kind   from_us from_thread to_us to_stream
        launch 90      9           100   2
        launch 52      9           100   1
        """,
        calls="start_us duration_us thread level \n 51 3 9 node \n 89 3 9 node",
        framework_calls="""
        start_us duration_us thread level    name        correlation
        0        20          1      operator aten::first -
        5        1           1      enqueue  first       4
        45       20          1      operator aten::later -
        50       5           9      dequeue  first       4
        """,
    )
    launches = operator_launches(rank)
    assert launches["call"].tolist() == [0, 1, -1]
    assert launches["framework_call"].tolist() == [0, -1, -1]
