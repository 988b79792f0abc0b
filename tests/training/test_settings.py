import pytest

from facepyramid import InputError
from facepyramid.training.run import train


@pytest.mark.parametrize(
    ("experiment", "override", "message"),
    [
        ("eyes", "data.root=???", r"give a value for data\.root="),
        ("eyes", "steps=0", "steps must be a whole number of at least 1, not 0"),
        ("eyes", "steps=many", "steps must be"),
        ("eyes", "examples.occluded=30", r"examples\.occluded must be a share"),
        ("eyes", "optimizer.lr=-1", r"optimizer\.lr must be a number above 0"),
        ("eyes", "+optimizer.momentun=1", "optimizer: .*momentun"),
        ("eyes", "+examples.blurr=1", "examples: .*blurr"),
        ("eyes", "+network.depth=3", "network: .*depth"),
        ("eyes", "+data.faces.cuhk.shar=1", "data: .*shar"),
        ("eyes", "trainer.precision=8", "trainer: Precision"),
        ("eyes", "+trainer.speed=2", "trainer: .*speed"),
        ("eyes", "compile=yes", "compile must be"),
        ("eyes", "examples._target_=absent.Class", "examples: .*absent"),
        ("proposer", "network.pyramid.layers.1.excitatory=0", r"layers\.1\.excitatory must be"),
        ("proposer", "examples.size=50", "do not fit"),
        ("behnke", "network.points=5", "network: points must be"),
        ("behnke", "network.cells=[64,48]", "do not fit"),
    ],
)
def test_a_bad_setting_is_named_before_anything_is_written(
    tiny_config, tmp_path, experiment, override, message
):
    with pytest.raises(InputError, match=message):
        train(tiny_config(experiment, override), tmp_path)
    assert not any(tmp_path.iterdir())
