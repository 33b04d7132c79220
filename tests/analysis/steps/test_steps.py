from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.steps.overlap import overlap_in, step_times
from tests.support.build import rank_of, scope_of

OPERATORS = """
    start_us duration_us name stream
    100      10          a    1
    120      10          b    1
    140      10          c    1
    """


def test_a_host_step_owns_what_it_asked_for_even_when_the_device_lags():
    rank = rank_of(
        operators=OPERATORS,
        steps="start_us duration_us step on_host \n 0 50 7 1 \n 50 50 8 1",
        flows="""
        kind   from_us from_thread to_us to_stream
        origin 10      1           100   1
        origin 20      1           120   1
        origin 60      1           140   1
        """,
    )
    assert steps_of(rank).of_operators.tolist() == [7, 7, 8]
    assert step_times(scope_of(rank)).rows["free_ns"].tolist() == [20_000, 0]


def test_iterations_of_several_models_are_numbered_in_time_order():
    rank = rank_of(operators=OPERATORS, steps="start_us duration_us step \n 95 20 1 \n 135 20 1")
    assert steps_of(rank).of_operators.tolist() == [1, 1, 2]


def test_without_marks_or_repeats_there_is_one_step():
    steps = steps_of(rank_of(operators=OPERATORS))
    assert (len(steps), steps.is_inferred) == (1, False)


def test_collectives_alone_are_not_cut_into_steps():
    rows = "".join(f"{100 * n} 10 hcom_allReduce__1_{n}_1 HCCL\n" for n in range(15))
    assert len(steps_of(rank_of(operators=f"start_us duration_us name core\n{rows}"))) == 1


def test_kernels_that_carry_out_a_collective_are_not_computing():
    rank = rank_of(
        operators="""
        start_us duration_us name                 core
        0        10          matmul               AI_CORE
        5        15          allgatherAicpuKernel AI_CPU
        30       5           add                  AI_CORE
        """
    )
    overlap = overlap_in(scope_of(rank))
    totals = overlap.computing.total_ns, overlap.not_overlapped.total_ns, overlap.free.total_ns
    # As the vendor has it, the kernel's own run counts as neither.
    assert totals == (15_000, 0, 20_000)
