import subprocess
import sys
import threading

import pytest

from warpgrade.sandbox import gpu
from warpgrade.sandbox.gpu import card_may_be_present, chosen_card


@pytest.fixture(autouse=True)
def own_locks(tmp_path, monkeypatch):
    monkeypatch.setattr(gpu, "LOCK_FOLDER", tmp_path)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def test_a_card_has_one_holder_until_it_dies_and_another_card_is_free(tmp_path, monkeypatch):
    holding = f"""if True:
        import pathlib
        from warpgrade.sandbox import gpu
        gpu.LOCK_FOLDER = pathlib.Path("{tmp_path}")
        with gpu.card_lock():
            print(flush=True)
            input()
    """
    taken = threading.Event()

    def take():
        with gpu.card_lock():
            taken.set()

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", holding], **pipes) as holder:
        holder.stdout.readline()
        with monkeypatch.context() as patch:
            patch.setenv("CUDA_VISIBLE_DEVICES", "1")
            take()
        taken.clear()
        threading.Thread(target=take, daemon=True).start()
        assert not taken.wait(0.3)
        holder.kill()
        assert taken.wait(60)


def test_the_first_visible_card_is_chosen(monkeypatch):
    assert chosen_card() == "0"
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,0")
    assert chosen_card() == "2"
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert (chosen_card(), card_may_be_present()) == ("-1", False)


def test_the_judge_can_probe_and_lock_without_loading_the_bindings():
    source = "import sys, warpgrade.sandbox.gpu; print('cuda.bindings.driver' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", source]) == b"False\n"
