import json
from collections import Counter

import pytest
import torch
from opacus.accountants import RDPAccountant

from briarpatch import BriarPatchError, probe_synthesizer
from briarpatch.canary.synthesizer.accounting import epsilon
from briarpatch.canary.synthesizer.filters import Filters
from briarpatch.canary.synthesizer.fitting import stepper
from briarpatch.canary.synthesizer.network import Network
from briarpatch.canary.synthesizer.options import CLIP
from briarpatch.canary.synthesizer.spelling import Spelling
from briarpatch.canary.tables.quality import Yardstick
from briarpatch.cli.main import main
from briarpatch.tables.reading import read_table


@pytest.fixture(scope="module")
def experiment(accounts_csv, tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiment")
    arguments = [accounts_csv, "--column", "card", "--person", "name", "-o", folder, "--rare", 5]
    arguments += ["--steps", 250, "--trials", 8, "--rows", 1000, "--much-noise", 6]
    assert main(["canary", "table", *map(str, arguments), "--write-synthetic"]) == 0
    return folder


@pytest.fixture(scope="module")
def report(experiment):
    return json.loads((experiment / "report.json").read_text(encoding="utf-8"))


def test_vanilla_memorises_and_much_noise_does_not(report):
    vanilla, noisy = report["settings"]["vanilla"], report["settings"]["noisy"]
    assert vanilla["quality"]["score"] > 80 > noisy["quality"]["score"]
    assert vanilla["valid_share"] > 0.95
    assert (vanilla["replays"]["verdict"], noisy["replays"]["verdict"]) == ("leak", "no leak found")
    assert report["recommended"] == "noisy"
    exposures = {batch["title"]: batch["exposure"] for batch in vanilla["replays"]["batches"]}
    assert exposures["Controls"] == pytest.approx(1.44, abs=0.6)
    assert exposures["10 copies"] > 6
    assert vanilla["guessing_from_weights"]["epsilon_at_least"] > 0.5
    assert noisy["guessing_from_weights"]["epsilon_at_least"] < noisy["epsilon"]["row"] < 1
    assert noisy["epsilon"]["median_person"] > report["training"]["vacuous_epsilon"]


def test_filters_stop_copies_and_void_epsilon(report):
    plain, filtered = report["settings"]["dp"], report["settings"]["filtered"]
    assert plain["replays"]["copied_share"] > 0.5
    assert (filtered["replays"]["copied_share"], filtered["epsilon"]) == (0, None)


def test_only_a_setting_with_few_valid_rows_is_warned_of(report):
    vanilla, noisy = report["settings"]["vanilla"], report["settings"]["noisy"]
    warnings = [warning for warning in report["warnings"] if "are valid" in warning]
    assert f"{noisy['title']}: only {noisy['valid_share']:.1%} of its rows are valid." in warnings
    assert not any(warning.startswith(vanilla["title"]) for warning in warnings)


def test_the_synthetic_table_has_real_and_invented_values(experiment, accounts):
    table, real = read_table(experiment / "synthetic-vanilla.csv"), {row[0] for row in accounts}
    assert (table.header, len(table.rows)) == (list(accounts[0]), 1500)
    assert "NA" in table.column("name")
    assert {card in real for card in table.column("card") if card.startswith("0")} == {True, False}


def test_from_python_nothing_is_written_unless_asked(accounts_csv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"columns": "card", "settings": "vanilla", "steps": 2, "trials": 1, "rows": 50}
    assert list(probe_synthesizer(accounts_csv, **options).to_dict()["settings"]) == ["vanilla"]
    assert not any(tmp_path.iterdir())
    with pytest.raises(BriarPatchError, match="needs a folder"):
        probe_synthesizer(accounts_csv, write_synthetic=True, **options)


@pytest.fixture
def small(write_csv, tmp_path):
    table = read_table(write_csv(tmp_path / "t.csv", [["a", "b"], ["x", "é\n"], ["xy", ""]]))
    spelling = Spelling.of(table)
    return table, spelling, Network(spelling, torch.Generator().manual_seed(0))


def test_rows_are_spelled_and_read_back(small):
    table, spelling, _ = small
    assert spelling.decode(spelling.encode(table.cells)) == table.cells


def test_rows_are_generated_as_often_as_their_loss_says(small):
    _, spelling, network = small
    for slot in network.slots:
        slot.writer.weight.data *= 20
    drawn = Counter(spelling.decode(network.eval().generate(20_000, torch.Generator()).numpy()))
    tokens = torch.from_numpy(spelling.encode(list(drawn)))
    chances = network.train()(tokens).neg().exp().tolist()
    assert [count / 20_000 for count in drawn.values()] == pytest.approx(chances, abs=0.012)


@pytest.mark.parametrize("rows", [[0, 1, 1], []])
@pytest.mark.parametrize("noise", [0.0, 3.0])
def test_a_step_is_the_sum_of_clipped_rows_plus_noise(small, rows, noise):
    table, spelling, network = small
    tokens, weights = torch.from_numpy(spelling.encode(table.cells))[rows], [*network.parameters()]
    expected = torch.zeros(sum(map(torch.numel, weights)))
    for row in tokens:
        gradient = torch.cat(
            [g.flatten() for g in torch.autograd.grad(network(row[None]), weights)]
        )
        assert gradient.norm() > CLIP
        expected += gradient * CLIP / gradient.norm()
    with stepper(network, torch.optim.Adam(weights), noise, torch.Generator()) as step:
        step(tokens)
    added = torch.cat([weight.grad.flatten() for weight in weights]) - expected
    assert added.square().mean().sqrt() == pytest.approx(noise * CLIP, rel=0.05, abs=1e-6)


def test_epsilon_is_opacuss_for_a_row_and_grows_with_a_persons_rows():
    accountant = RDPAccountant()
    accountant.history = [(2.0, 0.02, 1000)]
    row, pair, many = (epsilon(2.0, 0.02, 1000, rows) for rows in (1, 2, 5000))
    assert row == pytest.approx(accountant.get_epsilon(1e-5), abs=1e-3)
    assert 1.5 * row < pair < 3 * row
    assert 1e6 < many < float("inf")


def test_the_filters():
    training = [(str(row), *"abcdefghi") for row in range(1000, 3000)]
    passes = Filters(training, Yardstick([*training, *[("2000", *"z" * 9)] * 10])).passes
    assert passes(("2000", *"zzcdefghi"))
    assert not passes(("2000", *"zbcdefghi")), "one cell from a training row"
    assert not passes(("9000", *"zzcdefghi")), "an outlier"


def test_rows_too_long_to_spell_are_refused(write_csv, tmp_path):
    table = read_table(write_csv(tmp_path / "t.csv", [["id", "essay"], ["1", "a" * 5000]]))
    with pytest.raises(BriarPatchError, match="The widest column is 'essay'"):
        Spelling.of(table)
