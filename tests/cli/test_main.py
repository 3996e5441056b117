import os
import subprocess
import sys
from pathlib import Path

import pytest
from tqdm import tqdm

from briarpatch.cli.main import main
from briarpatch.cli.terminal import plain_output

RELEASED = Path(__file__).parents[1] / "released" / "files"


def run(script, tmp_path, **variables):
    command = [sys.executable, "-c", "import sys\nfrom briarpatch.cli.main import main\n" + script]
    options = {"capture_output": True, "errors": "replace", "env": os.environ | variables}
    return subprocess.run(command, cwd=tmp_path, **options)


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


@pytest.mark.parametrize(
    ("arguments", "hide", "extra"),
    [
        (["clip.mp4", "--videos"], "sys.modules['av'] = None", "video"),
        (["rows.parquet"], "sys.modules['pyarrow'] = None", "shards"),
    ],
    ids=["video", "shards"],
)
def test_protect_names_the_extra_that_an_input_needs(arguments, hide, extra, tmp_path):
    (tmp_path / "clip.mp4").write_bytes(b"\0\0\0\x18ftypmp42" + bytes(64))
    (tmp_path / "rows.parquet").write_bytes(b"PAR1")
    words = ["protect", *arguments, "-o", "out", "--patch", str(RELEASED / "adaptive.safetensors")]
    result = run(f"{hide}\nsys.exit(main({words}))", tmp_path)
    assert result.returncode in (1, 2)
    assert f'pip install ".[{extra}]"' in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("command", ["", "train", "sweep", "canary table"])
def test_help_survives_a_narrow_encoding(command, tmp_path):
    result = run(f"main({[*command.split(), '--help']})", tmp_path, PYTHONIOENCODING="ascii")
    assert (result.returncode, result.stderr) == (0, "")


def test_a_leak_keeps_its_exit_status_in_a_narrow_encoding(tmp_path):
    plan = RELEASED / "canaries"
    words = ["canary", "score", str(plan), str(plan / "planted.csv"), "-o", ".", "--fail-on-leak"]
    result = run(f"sys.exit(main({words}))", tmp_path, PYTHONIOENCODING="cp1252")
    assert result.returncode == 3, result.stderr


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("\x1b]0;title\x07\x9b2J", r"\x1b]0;title\x07\x9b2J"),
        ("a\rb\x08", r"a\rb\x08"),
        ("\u202egpj.exe", r"\u202egpj.exe"),
        ("caf\udce9", r"caf\udce9"),
        ("café 写真", "café 写真"),
    ],
)
def test_a_name_reaches_the_terminal_as_text(name, shown, capsys):
    assert main(["check", "--example", "--patch", name]) == 2
    assert f"briarpatch: {shown}: cannot be read" in capsys.readouterr().err
    with pytest.raises(SystemExit):
        main(["demo", name])
    assert f"unrecognized arguments: {shown}\n" in capsys.readouterr().err


def test_progress_bars_still_redraw_themselves(capsys):
    def draw():
        with tqdm(total=2, bar_format="{n}"):
            tqdm(total=2, bar_format="{n}", leave=False).close()
            tqdm.write("news")  # with one bar open, since it redraws several in no fixed order
        return capsys.readouterr()

    usual = draw()
    with plain_output():
        assert draw() == usual
    assert "\r" in usual.err
