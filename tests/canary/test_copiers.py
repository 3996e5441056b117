"""Every kind of copier must be caught, and honest synthesizers must pass."""

import json

import numpy as np
import pandas as pd
import pytest

from briarpatch import BriarPatchError, plant_canaries, score_canaries
from briarpatch.canary.tables.attacks import risks
from briarpatch.canary.tables.attacks.population import Coins
from briarpatch.cli.main import main

DAY = "%d-%b-%Y"
NUMBERS = ["age", "balance"]


def people(count, seed):
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 80, count)
    joined = pd.Timestamp("1960-01-01") + pd.to_timedelta(rng.integers(15_000, size=count), "D")
    return pd.DataFrame(
        {
            "age": age,
            "job": rng.choice(list("ABCDEFGHIJKL"), count),
            "town": rng.choice([f"Town {letter}" for letter in "abcdefghijklmnopqrst"], count),
            "sex": rng.choice(["F", "M"], count),
            "joined": joined.strftime(DAY),
            "balance": (60 * age + rng.uniform(0, 4000, count)).round(2),
        }
    )


REAL = people(1000, seed=0)


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    """Plants once for each set of options."""
    made = {}

    def plan(column="balance", **options):
        if (key := (column, *options.items())) not in made:
            folder = tmp_path_factory.mktemp("plan")
            made[key] = plant_canaries(REAL, columns=column, output=folder, **options)
        return made[key], pd.read_csv(made[key].table)

    return plan


def noisy(table, rng):
    return table.assign(**(table[NUMBERS] + rng.normal(0, [2, 200], (len(table), 2))))


def shuffled_columns(table, rng):
    return table.apply(lambda column: rng.permutation(column.to_numpy()))


COPIERS = {
    "noise in every number": noisy,
    "a noisy bootstrap": lambda t, rng: noisy(
        t.sample(frac=1, replace=True, random_state=rng), rng
    ),
    "two cells redrawn": lambda t, rng: t.mask(
        rng.random(t.shape).argsort(1) < 2, shuffled_columns(t, rng)
    ),
    "a small bootstrap": lambda t, rng: t.sample(200, replace=True, random_state=rng),
    "one row in ten": lambda t, rng: pd.concat([noisy(t[:150], rng), people(1350, seed=1)]),
}


@pytest.mark.parametrize("holdout", [None, 0.3])
@pytest.mark.parametrize("copier", COPIERS)
def test_a_copier_is_caught_without_any_secret(copier, holdout, plan):
    planted, table = plan("job", holdout=holdout)
    findings = score_canaries(planted, COPIERS[copier](table, np.random.default_rng(5))).findings
    assert findings.verdict == "leak"
    assert findings.attacks[findings.found_by[0]].title.lower() in findings.headline


def test_fresh_rows_pass_every_attack_that_can_be_tried(plan):
    report = score_canaries(plan(holdout=0.3)[0], people(1000, seed=1))
    assert report.verdict == "no leak found"
    attacks = report.findings.attacks
    assert all(attack.p_value > 0.01 for attack in attacks.values())
    assert all(risk.risk.low < 0.05 for risk in report.findings.risks)

    report = score_canaries(plan()[0], people(1000, seed=1))
    assert report.verdict == "inconclusive", "no real balance comes back either"
    assert report.findings.attacks["near_copies"].verdict == "no leak found"
    assert "Could not be tried: it needs real rows that were kept back" in report.to_html()


def test_real_values_in_broken_up_rows_are_replays_but_not_near_copies(plan):
    planted, table = plan(holdout=0.3)
    report = score_canaries(planted, shuffled_columns(table, np.random.default_rng(5)))
    assert report.findings.found_by == ["replays"]


def test_copies_lose_to_every_attack_and_the_page_shows_them(plan):
    planted, table = plan(holdout=0.3)
    copies = table.assign(balance=table.balance + 0.01 * (table.sex == "F"))
    report = score_canaries(planted, copies, show_rows=True)
    findings = report.findings
    assert findings.found_by == list(findings.attacks)
    assert findings.attacks["near_copies"].guessing.epsilon_at_least > 3
    assert {risk.attack for risk in findings.risks if risk.risk.low > 0.5} == {
        "singling_out",
        "linkability",
        "inference",
    }
    assert len(findings.closest_pairs) == 10
    for pair in findings.closest_pairs:
        assert pair.trained_on
        assert pair.real[:-1] == pair.synthetic[:-1]
        assert pair.same == [True] * 5 + [pair.real[3] == "M"]
    assert report.to_html().count("<mark>") == sum(not p.same[-1] for p in findings.closest_pairs)


def test_a_report_holds_no_real_row_unless_asked(plan):
    planted, table = plan(holdout=0.3)
    report = score_canaries(planted, table)
    written = report.to_html() + json.dumps(report.to_dict())
    assert report.verdict == "leak"
    assert not [cell for cell in {*REAL.town, *REAL.joined} if cell in written]


def test_one_guess_for_everyone_carries_no_risk_however_the_coins_fell(tmp_path):
    """Every row ties for nearest, so each guess is the first row's value."""
    table = REAL[["town", "sex"]].assign(who=np.arange(len(REAL)))
    for seed in range(2):
        options = {"columns": "sex", "holdout": 0.3, "seed": seed, "output": tmp_path / str(seed)}
        planted = plant_canaries(table, **options)
        findings = score_canaries(planted, table.assign(town="Town a", who=5)).findings
        assert findings.attacks["inference"].guessing.guesses == 0
        assert {r.risk.value for r in findings.risks if r.column == "sex"} <= {0, 0.0001}


def test_one_column_that_leaks_is_not_drowned_by_many_that_do_not():
    rng = np.random.default_rng(0)
    heads, luck = rng.random(100) < 0.5, np.full(100, 0.5)
    columns = [(str(n), risks._Tries(rng.random(100) < luck, luck)) for n in range(60)]
    assert risks._judge_inference(Coins(heads, None), columns).verdict == "no leak found"
    attack = risks._judge_inference(
        Coins(heads, None), [*columns, ("pin", risks._Tries(heads, luck))]
    )
    assert attack.verdict == "leak"
    assert "'pin'" in attack.account


@pytest.mark.parametrize("rows", [8, 1000])
def test_the_figures_agree_with_the_verdict(rows, plan):
    for seed in range(3):
        findings = score_canaries(plan(holdout=0.3)[0], people(rows, seed + 1)).findings
        assert findings.verdict == ("inconclusive" if rows == 8 else "no leak found")
        assert {findings.attacks[name].verdict for name in [*findings.attacks][1:]} == {
            findings.verdict
        }
        assert {risk.risk.low for risk in findings.risks} == (set() if rows == 8 else {0})
        assert not any(a.guessing.epsilon_at_least for a in findings.attacks.values() if a.guessing)


def test_advice_names_only_what_was_not_done(tmp_path):
    table = pd.concat([REAL[:300]] * 5)
    for number, (options, advice) in enumerate(
        [
            ({}, "Plant with a holdout, and with the columns that tell who"),
            ({"person": "balance"}, "Plant with a holdout."),
            ({"holdout": 0.2}, "Plant with the columns that tell who"),
            ({"holdout": 0.2, "person": "balance"}, "Generate more rows."),
        ]
    ):
        planted = plant_canaries(table, columns="job", output=tmp_path / str(number), **options)
        attacks = score_canaries(planted, people(8, seed=1)).findings.attacks
        assert advice in attacks["near_copies"].account


@pytest.mark.parametrize("survivor", ["plan.json", "planted.parquet"])
def test_an_interrupted_planting_runs_again(survivor, tmp_path):
    REAL.to_parquet(source := tmp_path / "real.parquet")
    folder = plant_canaries(source, columns="job", output=tmp_path / "out").folder
    whole = {path: path.read_bytes() for path in folder.iterdir()}
    for path in whole.keys() - {folder / survivor}:
        path.unlink()
    with pytest.raises(BriarPatchError, match=f"already holds another {survivor}"):
        plant_canaries(source, columns="job", output=folder, seed=1)
    plant_canaries(source, columns="job", output=folder)
    assert {path: path.read_bytes() for path in folder.iterdir()} == whole


def test_a_synthesizer_that_was_given_the_original_table_is_caught(plan):
    assert score_canaries(plan(holdout=0.3)[0], REAL).findings.found_by == ["near_copies"]


def test_a_copier_that_recodes_its_columns_does_not_pass(plan):
    planted, table = plan(holdout=0.3)
    recoded = table.apply(
        lambda column: np.random.default_rng(0).random(2000)[column.factorize()[0]]
    )
    report = score_canaries(planted, recoded)
    assert report.verdict == "inconclusive"
    assert "values of 'job' are unlike the real ones" in " ".join(report.findings.warnings)


@pytest.mark.parametrize("layout", [DAY, "%Y-%m-%d", "%m/%d/%Y", "%d%m%Y", "%d/%m/%Y 00:00"])
def test_secret_dates_survive_a_copier_that_parses_them(layout, plan):
    planted, table = plan("joined")
    days = pd.to_datetime(table.joined, format=DAY, errors="coerce")
    replays = score_canaries(
        planted, table.assign(joined=days.dt.strftime(layout))
    ).findings.replays
    assert all(secret.replays == secret.copies for secret in replays.secrets)
    assert replays.copied_share == pytest.approx(len(REAL) / len(table), abs=1e-4)


def test_secret_numbers_survive_float32(plan):
    planted, table = plan()
    rewritten = table.assign(balance=table.balance.astype("float32").astype(float))
    secrets = score_canaries(planted, rewritten).findings.replays.secrets
    assert all(secret.replays == secret.copies for secret in secrets)


def test_dates_that_could_be_read_either_way_are_reported_and_still_matched(tmp_path):
    rng = np.random.default_rng(0)
    days = [f"{a}/{b}/{1900 + c}" for a, b, c in rng.integers(1, [13, 13, 99], (len(REAL), 3))]
    planted = plant_canaries(REAL.assign(joined=days), columns="joined", output=tmp_path)
    assert "Day and month cannot be told apart in 'joined'" in planted.warnings[0]
    table = pd.read_csv(planted.table)
    report = score_canaries(planted, table.assign(joined=pd.to_datetime(table.joined)))
    assert report.findings.replays.unique_rows_copied == len(REAL)


@pytest.mark.parametrize("column", ["job", "age"])
def test_a_category_or_a_small_number_is_tested_by_canary_rows(column, plan):
    planted, table = plan(column)
    assert set(table[column]) == set(REAL[column])
    assert planted.to_dict()["without_secrets"] == [column]
    report = score_canaries(planted, noisy(table, np.random.default_rng(5)))
    assert "canary_rows" in report.findings.found_by
    assert "no chosen column has unseen values" in report.to_html()
    assert score_canaries(planted, people(1000, seed=1)).verdict == "no leak found"
    assert score_canaries(planted, people(100, seed=1)).verdict == "inconclusive"


@pytest.mark.parametrize("share", [0.2, 0.6])
def test_a_holdout_keeps_back_whole_people_and_lends_canaries_none_of_them(share, tmp_path):
    table = REAL.assign(who=np.arange(len(REAL)) // 4)
    planted = plant_canaries(table, columns="balance", person="who", holdout=share, output=tmp_path)
    rows, plan = pd.read_csv(planted.table), json.loads((tmp_path / "plan.json").read_bytes())
    real, added = rows.drop(plan["added_rows"]), rows.loc[plan["added_rows"]]
    assert set(real.who.value_counts()) == {4}
    assert len(real) == len(table) - plan["holdout"]["rows"]
    assert plan["holdout"]["rows"] / len(table) == pytest.approx(share, abs=0.06)
    flipped = {real.who.iloc[own[0]] for own in plan["holdout"]["heads"]}
    assert set(added.who) <= set(real.who) - flipped


def test_parquet_goes_in_and_out_through_the_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = REAL.assign(joined=pd.to_datetime(REAL.joined, format=DAY), essay="a")
    table.loc[3, "essay"] = "a" * 200_000
    table.to_parquet("real.parquet")
    planting = "canary plant real.parquet --column joined --holdout 0.2 --type age=category -o out"
    assert main(planting.split()) == 0
    assert "Category columns: 'age', 'job'" in capsys.readouterr().out
    assert pd.read_parquet("out/planted.parquet").dtypes.equals(table.dtypes)
    assert main(["canary", "score", "out/plan.json", "out/planted.parquet", "--fail-on-leak"]) == 3
    assert capsys.readouterr().out.startswith("Leak, found by exact replays, canary rows, near")


def test_the_results_save_themselves_and_report_progress(plan, tmp_path):
    (planted, table), stages = plan(), set()
    assert "<p>Date columns: &#x27;joined&#x27;.</p>" in planted._repr_html_()
    assert planted.save(tmp_path).read_bytes() == planted.table.read_bytes()
    report = score_canaries(
        tmp_path, [table, planted.table], progress=lambda p: stages.add(p.stage)
    )
    assert "Seeking near copies" in stages
    assert report.findings.files == ["DataFrame", "planted.csv"]
    assert not (tmp_path / "report.json").exists()
    assert json.loads(report.save(tmp_path).with_suffix(".json").read_bytes()) == report.to_dict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"holdout": 1}, "`holdout=...` must be a number between 0 and 0.8, not 1"),
        ({"holdout": float("nan")}, "must be a number"),
        ({"holdout": 0.001}, "too few for `holdout=0.001`"),
        ({"coins": 50.5}, "must be a whole number between 20 and 5000"),
        ({"columns": []}, "`columns=...` must be given"),
        ({"types": {"pin": "text"}}, "no column 'pin'"),
    ],
)
def test_the_library_checks_its_arguments(options, message, tmp_path):
    with pytest.raises(BriarPatchError, match=message):
        plant_canaries(REAL, output=tmp_path, **{"columns": "balance"} | options)
    assert not any(tmp_path.iterdir())
