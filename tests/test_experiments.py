import subprocess
import sys
from pathlib import Path


def test_the_laplacian_experiments_draw_a_figure(shared, tmp_path):
    command = ["-m", "experiments.laplacians", shared / "data", "--parts", "zoo"]
    root = Path(__file__).resolve().parents[1]
    subprocess.run([sys.executable, *command, "--figures", tmp_path], cwd=root, check=True)
    assert (tmp_path / "zhou-zoo.png").read_bytes().startswith(b"\x89PNG")
