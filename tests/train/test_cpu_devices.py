from helpers import finish, xq_command

import xq_jax as xq
from xq_jax.train import RunConfig, Trainer


def test_games_that_cpu_devices_cannot_share_go_to_fewer():
    def devices(games):
        trainer = Trainer(RunConfig.default("ppo", xq.make("tictactoe"), games=games))
        return len(trainer.outline().iteration.sharding.device_set)

    assert (devices(6), devices(7)) == (2, 1)


def test_the_command_makes_a_device_of_each_core(tmp_path):
    three_cores = (
        "import atexit, os; os.process_cpu_count = lambda: 3\n"
        "del os.environ['JAX_NUM_CPU_DEVICES']\n"
        "import jax; atexit.register(lambda: print(jax.device_count()))"
    )
    command = f"train ppo --game tictactoe --iterations 1 --set games=6 --out {tmp_path}".split()
    assert finish(xq_command(*command, before=three_cores))[0].split()[-1] == "3"
