import pytest
import torch

from facepyramid.training.checkpoints import read_checkpoint
from facepyramid.training.run import train


@pytest.mark.parametrize("recipe", [["proposer_rprop"], ["behnke", "module.lingering=null"]])
def test_two_processes_end_with_the_weights_of_one(tiny_config, tmp_path, recipe):
    """The working set grows through odd sizes, which two processes share unequally."""
    # With this seed no gradient of an absolute error sums to 0, whose sign rounding would choose.
    sizes = ["module.working_set.first=3", "module.working_set.last=9", "seed=2"]
    for count in (1, 2):
        config = tiny_config(
            *recipe, *sizes, "trainer.precision=64-true", f"trainer.devices={count}"
        )
        assert train(config, tmp_path / str(count))["val/loss"] > 0
    one, two = (read_checkpoint(tmp_path / count) for count in "12")
    assert len(two["processes"]) == 2
    torch.testing.assert_close(two["state_dict"], one["state_dict"], rtol=0, atol=1e-12)
    steps = [checkpoint["optimizer_states"][0]["state"] for checkpoint in (one, two)]
    assert any(state["step_size"].unique().numel() > 2 for state in steps[0].values())
    sizes_of = [[state["step_size"] for state in each.values()] for each in steps]
    torch.testing.assert_close(*sizes_of, rtol=0, atol=1e-12)
