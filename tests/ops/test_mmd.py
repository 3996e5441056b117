import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from briarpatch.errors import BriarPatchError
from briarpatch.ops import mmd_loss, twins

both_kernels = pytest.mark.parametrize("kernel", ["linear", "rbf"])


def randn(*shape, seed=0, dtype=torch.float32):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed), dtype=dtype)


def batch(rows=12, columns=3, groups=2, dtype=torch.float32):
    scores, clean = randn(2, rows, columns, dtype=dtype)
    return scores.clone().requires_grad_(), torch.arange(rows) % groups, clean


def with_gradient(function, scores, *arguments, **options):
    loss, gap = function(scores, *arguments, **options)
    return loss, gap, torch.autograd.grad(3 * loss, scores)[0]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    groups=st.lists(st.sampled_from([0, 1, 5, 2**62]), max_size=40),
    columns=st.integers(1, 19),
    dtype=st.sampled_from([torch.float32, torch.float64]),
    options=st.fixed_dictionaries(
        {
            "lam": st.floats(0, 2),
            "kernel": st.sampled_from(["linear", "rbf"]),
            "bandwidth": st.floats(0.1, 10),
            "unbiased": st.booleans(),
        }
    ),
)
def test_matches_the_twin(groups, columns, dtype, options):
    scores, clean = randn(2, columns, len(groups), dtype=dtype).mT
    groups = torch.tensor(groups, dtype=torch.int64).repeat_interleave(2)[::2]
    scores.requires_grad_()
    actual = with_gradient(mmd_loss, scores, groups, clean, **options)
    expected = with_gradient(twins.mmd_loss, scores.double(), groups, clean, **options)
    tolerance = 1e-5 if dtype == torch.float32 else 1e-10
    assert_close(actual, expected, atol=tolerance, rtol=tolerance, check_dtype=False)


def test_two_groups_and_the_linear_kernel_give_the_papers_loss():
    scores, groups, clean = batch(rows=11)
    loss, gap = mmd_loss(scores, groups, clean, lam=0.25)
    assert_close(gap, (scores[::2].mean(0) - scores[1::2].mean(0)).square().sum())
    assert_close(loss, gap + 0.25 * (scores - clean).square().sum(1).mean())
    assert not gap.requires_grad


def test_only_rbf_sees_groups_that_differ_in_spread():
    scores, groups = torch.tensor([[-0.1], [0.1], [-3], [3]]), torch.tensor([0, 0, 1, 1])
    assert mmd_loss(scores, groups, scores, lam=0)[1] == 0
    assert mmd_loss(scores, groups, scores, lam=0, kernel="rbf")[1] > 1


@both_kernels
def test_only_the_unbiased_gap_averages_zero_for_groups_that_are_alike(kernel):
    groups = torch.arange(12) % 3

    def standard_errors_from_zero(unbiased):
        options = {"lam": 0, "kernel": kernel, "unbiased": unbiased}
        gaps = torch.stack([mmd_loss(x, groups, x, **options)[1] for x in randn(400, 12, 2)])
        return gaps.mean().abs() / gaps.std() * 20

    assert standard_errors_from_zero(unbiased=True) < 3
    assert standard_errors_from_zero(unbiased=False) > 20


@both_kernels
def test_scores_far_from_zero_keep_their_digits(kernel):
    scores, groups, _ = batch()
    far = scores + 1000
    options = {"lam": 0, "kernel": kernel, "unbiased": True}
    expected = twins.mmd_loss(far.double(), groups, far, **options)[1].float()
    assert_close(mmd_loss(far, groups, far, **options)[1], expected, atol=1e-4, rtol=0)


@both_kernels
def test_a_nan_score_shows_in_loss_and_gap(kernel):
    scores, groups, clean = batch()
    scores.detach()[3, 1] = math.nan
    assert torch.stack(mmd_loss(scores, groups, clean, lam=0, kernel=kernel)).isnan().all()


def test_takes_bfloat16_scores():
    scores, groups, clean = batch(dtype=torch.bfloat16)
    loss, _, gradient = with_gradient(mmd_loss, scores, groups, clean, lam=1)
    expected = with_gradient(twins.mmd_loss, scores.float(), groups, clean, lam=1)
    assert_close((loss, gradient), (expected[0], expected[2].bfloat16()))


@both_kernels
@pytest.mark.parametrize("unbiased", [False, True])
def test_gradcheck(kernel, unbiased):
    scores, groups, clean = batch(rows=7, groups=4, dtype=torch.float64)
    options = {"lam": 0.3, "kernel": kernel, "unbiased": unbiased}
    assert torch.autograd.gradcheck(lambda x: mmd_loss(x, groups, clean, **options)[0], scores)


def test_opcheck():
    torch.library.opcheck(torch.ops.briarpatch.mmd_loss, (*batch(), 0.3, "rbf", 2.0, True))


def test_compiles_to_one_graph():
    compiled = torch.compile(mmd_loss, backend="aot_eager", fullgraph=True)
    assert_close(
        with_gradient(compiled, *batch(), lam=0.3), with_gradient(mmd_loss, *batch(), lam=0.3)
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scores": torch.zeros(12)}, "scores must be N×K floats, not 12 float32"),
        ({"scores": torch.zeros(12, 3).long()}, "scores must be"),
        ({"groups": torch.zeros(11).long()}, "groups must be 12 int64"),
        ({"groups": torch.zeros(12).int()}, "groups must be 12 int64"),
        ({"groups": torch.arange(12) - 1}, "must not be negative"),
        ({"clean": torch.zeros(12, 2)}, "clean must be 12×3"),
        ({"clean": torch.zeros(12, 3, device="meta")}, "share a device"),
        ({"kernel": "cubic"}, "'linear' or 'rbf'"),
        ({"lam": math.nan}, "lam must be"),
        ({"bandwidth": 0}, "bandwidth must be"),
    ],
)
def test_refuses(change, message):
    arguments = dict(zip(["scores", "groups", "clean"], batch(), strict=True), lam=0.1)
    with pytest.raises(BriarPatchError, match=message):
        mmd_loss(**arguments | change)
