import subprocess
import sys

import pytest


def run(script, tmp_path):
    command = [sys.executable, "-c", "import sys\nfrom briarpatch.cli.main import main\n" + script]
    return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)


def test_help_imports_nothing_heavy(tmp_path):
    block = "sys.modules.update(dict.fromkeys(['numpy', 'PIL', 'onnxruntime', 'torch']))\n"
    result = run(block + "main(['train', '--help'])", tmp_path)
    assert result.returncode == 0, result.stderr
    assert "--sensitive" in result.stdout


@pytest.mark.parametrize(
    ("command", "missing", "extra"),
    [
        ("train {labels} --sensitive colour --task blue -o patch", "torch", "train"),
        ("export --format onnx -o model.onnx", "onnx", "export"),
        ("export --format tensorrt -o engine", "cuda", "tensorrt"),
        ("demo", "gradio", "demo"),
        ("canary table {table} --column account -o out", "opacus", "canary"),
    ],
)
def test_a_missing_extra_gives_the_install_line(command, missing, extra, tiny_labels, tmp_path):
    table = tmp_path / "accounts.csv"
    table.write_text("account\n" + "\n".join(str(37 * n) for n in range(30, 130)))
    arguments = [word.format(labels=tiny_labels, table=table) for word in command.split()]
    result = run(f"sys.modules[{missing!r}] = None\nsys.exit(main({arguments!r}))", tmp_path)
    assert result.returncode == 2
    assert f'pip install ".[{extra}]"' in result.stderr
    assert "Traceback" not in result.stderr
