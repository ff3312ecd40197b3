import subprocess
import sys
from pathlib import Path

import keras

from tests.support import cluster
from tests.training.games import Began
from tf_faces.training import Checkpoint

FULL_DISK = """
import resource, sys
from tests.training.games import Began, examples
from tf_faces.training import Checkpoint
model = Began()
model.compile()
model.fit(examples(), callbacks=[Checkpoint(sys.argv[1])], verbose=0)
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
model.fit(examples(), epochs=2, callbacks=[Checkpoint(sys.argv[1])], verbose=0)
"""


def test_a_cluster_resumes_after_a_worker_is_killed_and_only_the_chief_writes(folder, tmp_path):
    def run(last_step):
        options = ["train", "fsr", "--data", folder, "--steps", "6", "--minutes", "60", "-o"]
        commands = [
            ["-m", "tests.contract.command", "-1", *options, tmp_path / "chief"],
            ["-m", "tests.contract.command", last_step, *options, tmp_path / "other"],
        ]
        with cluster(*commands, stdout=subprocess.PIPE, text=True) as workers:
            return [(worker.wait(timeout=300), worker.stdout.read()) for worker in workers]

    assert all(status for status, _ in run("3"))
    for status, printed in run("-1"):
        assert status == 0
        assert "Training from step 2 on 2 workers with 1 CPU each" in printed
    assert keras.saving.load_model(tmp_path / "chief/model.keras").step.numpy() == 6
    assert not (tmp_path / "other").exists()


def test_a_full_disk_or_a_kill_while_writing_leaves_the_last_checkpoint(tmp_path):
    command = [sys.executable, "-c", FULL_DISK, tmp_path]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert "if the disk is full, make room" in result.stderr
    (tmp_path / ".partial-0123heckpoint.weights.h5").write_text("cut short by a kill")
    model, checkpoint = Began(), Checkpoint(tmp_path)
    model.compile()
    assert checkpoint.restore(model)
    assert (checkpoint.epoch, model.step.numpy()) == (1, 6)
    assert list(tmp_path.iterdir()) == [checkpoint.file]
