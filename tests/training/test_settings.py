import inspect
from dataclasses import fields

import pytest
from hydra.errors import ConfigCompositionException

from facepyramid import InputError
from facepyramid.training.config.arguments import SCHEMAS
from facepyramid.training.config.checking import checked
from facepyramid.training.run import train


@pytest.mark.parametrize(
    ("experiment", "override", "message"),
    [
        ("eyes", "data.root=???", r"give a value for data\.root="),
        ("eyes", "steps=0", "steps must be a whole number of at least 1, not 0"),
        ("eyes", "examples.size=many", r"examples\.size must be"),
        ("eyes", "+val_examples.blur=0", r"val_examples\.blur must be a number of at least 0\.3"),
        ("eyes", "data.faces.cuhk.share=-1", r"data\.faces\.cuhk\.share must be"),
        ("eyes", "part=ears", r"part must be one of .* unless network\._target_"),
        ("eyes", "+logger.mine._target_=absent.Log", "logger.mine"),
        ("eyes", "callbacks=best callbacks.best.monitor=val/recall", "no val/recall to monitor"),
        ("eyes", "callbacks=best callbacks.best.mode=most", r"callbacks\.best: `mode`"),
        ("eyes", "optimizer=rprop optimizer.averaging=1", r"optimizer\.averaging must be"),
        ("behnke", "module.working_set.renewal=2", r"module\.working_set\.renewal must be"),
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
        train(tiny_config(experiment, *override.split()), tmp_path)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("override", "key"),
    [("steps=many", "steps"), ("signed=maybe", "signed"), ("examples.blurr=1", "blurr")],
)
def test_hydra_refuses_a_wrong_type_or_key(tiny_config, override, key):
    with pytest.raises(ConfigCompositionException, match=key):
        tiny_config("eyes", override)


def test_a_rule_follows_its_class_and_not_a_keys_name(tiny_config):
    own = "+network._target_=torch.nn.Upsample", "network.size=[32,48]"
    assert checked(tiny_config("eyes", *own, "examples.size=32"))["network"]["size"] == [32, 48]
    with pytest.raises(InputError, match=r"network\.size must be"):
        checked(
            tiny_config(
                "eyes", "+network._target_=facepyramid.networks.eyes.EyeRefiner", "network.size=0"
            )
        )


def test_each_schema_names_arguments_of_its_class():
    for described, schema in SCHEMAS:
        if described.__module__.startswith("facepyramid"):
            taken = inspect.signature(described).parameters
            assert {each.name for each in fields(schema)} <= set(taken), described
