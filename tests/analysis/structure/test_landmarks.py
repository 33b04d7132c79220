import pytest

from ascend_viewer.analysis.structure.landmarks import Landmark, landmarks_of
from tests.support.build import rank_of


def landmarks(*names):
    rows = "\n".join(f"{10 * i} 1 {name}" for i, name in enumerate(names))
    return landmarks_of(rank_of(operators=f"start_us duration_us name\n{rows}"))


@pytest.mark.parametrize(
    ("name", "landmark", "is_gradient"),
    [
        ("FlashAttentionScoreGrad", Landmark.ATTENTION, True),
        ("GroupedMatmulSwigluQuant", Landmark.MOE, False),
        ("KvRmsNormRopeCache", Landmark.NONE, False),
        ("MlaPrologV3", Landmark.PROLOG, False),
        ("ApplyAdagradD", Landmark.OPTIMIZER, False),
        ("hadamard_kernel", Landmark.NONE, False),
        ("rms_norm_kernel_3", Landmark.NORM, False),
        ("aclnnMm_MatMulCommon_MemSet", Landmark.NONE, False),
        ("aclnnMm_MatMulCommon_MatMulV2", Landmark.PRODUCT, False),
        ("aclnnNLLLossBackward_CastAiCore_Cast", Landmark.NONE, True),
        ("Default/net/attention/Cast-op7", Landmark.NONE, False),
        ("Gradients/Default/net/attention/MatMul-op9", Landmark.PRODUCT, True),
        ("hcom_batchSendRecv__128_0_1", Landmark.SEND_OR_RECEIVE, False),
    ],
)
def test_a_kernel_is_told_by_its_type_or_the_last_part_of_its_name(name, landmark, is_gradient):
    found = landmarks(name)
    assert (found.landmark[0], found.is_gradient[0]) == (landmark, is_gradient)


@pytest.fixture
def own_roles(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_VIEWER_CONFIG", str(tmp_path))
    return tmp_path / "kernel_roles.toml"


@pytest.mark.parametrize(
    "text",
    [
        '[roles]\nattention = ["my_mixer", "a+b("]\nnone = ["flashy"]',
        '\ufeffAttention = "MyMixer"\r\nNone = ["flashy"]\r\nmoe = []',
    ],
)
def test_the_users_roles_come_first(own_roles, text):
    own_roles.write_bytes(text.encode())
    found = landmarks("my_mixer_fwd", "FlashyCopy", "RmsNorm")
    assert list(found.landmark) == [Landmark.ATTENTION, Landmark.NONE, Landmark.NORM]
    assert not found.notices


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("attention = [mixer]", "line 1"),
        ('atention = ["mixer"]', "atention is no role"),
        ('attention = [""]', "attention must list"),
        ("#" * 70_000, "64 KiB"),
    ],
    ids=["syntax", "role", "empty", "large"],
)
def test_a_wrong_file_of_roles_is_named_and_ours_still_apply(own_roles, text, cause):
    own_roles.write_text(text)
    found = landmarks("RmsNorm")
    assert found.landmark[0] == Landmark.NORM
    assert "kernel_roles.toml" in found.notices[0].message
    assert cause in found.notices[0].message
