import subprocess
import sys


def run(script, tmp_path):
    command = [sys.executable, "-c", "import sys\nfrom briarpatch.cli.main import main\n" + script]
    return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)


def test_help_imports_nothing_heavy(tmp_path):
    block = "sys.modules.update(dict.fromkeys(['numpy', 'PIL', 'onnxruntime', 'torch']))\n"
    result = run(block + "main(['train', '--help'])", tmp_path)
    assert result.returncode == 0, result.stderr
    assert "--sensitive" in result.stdout


def test_a_missing_extra_gives_the_install_line(tiny_labels, tmp_path):
    arguments = [
        "train",
        str(tiny_labels),
        "--sensitive",
        "colour",
        "--task",
        "blue",
        "-o",
        "patch",
    ]
    result = run(f"sys.modules['torch'] = None\nsys.exit(main({arguments!r}))", tmp_path)
    assert result.returncode == 2
    assert 'pip install ".[train]"' in result.stderr
    assert "Traceback" not in result.stderr
