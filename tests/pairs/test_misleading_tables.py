"""Tables and datasets that would give a wrong figure if they were taken as they are."""

import json

import datasets
import pytest
from support import SENTENCES, manifest, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.corpus import words
from syntactic_anomalies.corpus.sources import distinct_labels
from syntactic_anomalies.pairs.loading import load_datasets, load_test_sets

ANIMALS = ["owl hoot", "horse gallop", "kitten purr", "beaver swim", "parrot talk", "spider spin"]
PAIRS = [(f"One {each}s.", f"One {each}.") for each in ANIMALS]
ITEMS = [
    ("Snow lay on every", "roof", "Bakers knead their", "dough"),
    ("My aunt sings in a", "choir", "Pilots must land this", "plane"),
    ("We lit another", "candle", "Some dentist pulled her", "tooth"),
    ("Ships drop that heavy", "anchor", "Children fly one red", "kite"),
]
CROSSED = [
    (f"{context} {target}.", f"{other} {target}.")
    for a, x, b, y in ITEMS
    for context, target, other in ((a, x, b), (b, y, a))
]


@pytest.fixture
def imported(tmp_path):
    """Imports these lines, and gives the pairs by task."""

    def run(lines, name="mine.csv", **options):
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        found = {}
        folder = sa.import_pairs(tmp_path / name, out=tmp_path / "out", **options)
        for (task, _), rows in stored_rows(folder).items():
            texts = [row["sentence"] for row in rows]
            found.setdefault(task, set()).update(zip(texts[::2], texts[1::2], strict=True))
        return found

    return run


def table(pairs, header="good,bad"):
    return [header, *map(",".join, pairs)]


@pytest.mark.parametrize(
    "change",
    [
        lambda good, bad: (good, f"*{bad}"),
        lambda good, bad: (good, f"?? {bad}"),
        lambda good, bad: (good, f"*{bad}" if "owl" in bad else bad),
        lambda good, bad: (good, bad.replace(" ", " *", 1)),
        lambda good, bad: (f"✓ {good}", f"✗ {bad}"),
        lambda good, bad: (f"(4a) {good}", f"(4b) *{bad}"),
        lambda good, bad: (f"(1) a. {good}", f"(1) b. {bad}"),
        lambda good, bad: (f"1a {good}", f"1b {bad}"),
        lambda good, bad: (f"OK {good}", f"\uff1f{bad}"),
        lambda good, bad: (good, f"{bad} (wrong)"),
        lambda good, bad: (good, f"'{bad}'"),
        lambda good, bad: (good, bad.lower()),
        lambda good, bad: (good, bad.replace(" ", " ?", 1)),
        lambda good, bad: (good, "{} [{}] {}".format(*bad.split())),
        lambda good, bad: ("{} _{}_ {}".format(*good.split()), bad),
        lambda good, bad: (good, "{} <b>{}</b> {}".format(*bad.split())),
    ],
)
def test_a_mark_on_one_side_is_refused_and_can_be_stripped_or_kept(imported, change):
    marked = [change(*pair) for pair in PAIRS]
    with pytest.raises(sa.InputError, match=r"only one half.*--strip-marks.*--verbatim"):
        imported(table(marked))
    assert imported(table(marked), strip_marks=True) == {"mine": set(PAIRS)}
    assert imported(table(marked), verbatim=True) == {"mine": set(marked)}


def test_stripping_a_star_takes_nothing_else(imported):
    own = [
        ("He left (yesterday).", "He (yesterday) left."),
        ("$5 is enough.", "Enough are $5."),
        ("5 * 3 is 15.", "5 * 3 are 15."),
    ]
    starred = [(good, f"*{bad}") for good, bad in [*own, *PAIRS]]
    assert imported(table(starred), strip_marks=True) == {"mine": {*own, *PAIRS}}
    for optional in ("Who said (*that) left?", "Who said *(that) left?"):
        with pytest.raises(sa.InputError, match="Write each half out"):
            imported(table([*starred, ("Who said it left?", optional)]), strip_marks=True)


def test_a_stop_on_one_side_of_one_task_is_refused(imported):
    rows = [(*pair, "whole") for pair in PAIRS * 4] + [(g, b[:-1], "cut") for g, b in PAIRS]
    with pytest.raises(sa.InputError, match="cut: 6 of its 6 pairs have an ending"):
        imported(table(rows, "good,bad,task"))
    assert imported(table(rows, "good,bad,task"), strip_marks=True) == {
        "whole": set(PAIRS),
        "cut": {(good[:-1], bad[:-1]) for good, bad in PAIRS},
    }


@pytest.mark.parametrize(
    "change",
    [
        lambda good: (f"Only {good.lower()}", f"Even {good.lower()}"),
        lambda good: (good, " ".join(good.split()[::-1])),
        lambda good: (f"'{good}'", f"'{good[:-2]}.'"),
    ],
)
def test_an_edit_at_the_edge_needs_no_option(imported, change):
    pairs = [change(good) for good, _ in PAIRS]
    assert imported(table(pairs)) == {"mine": set(pairs)}


@pytest.mark.parametrize("form", ['"{}", "{}"', "{}, {}", "{} ,{}", "{},\u00a0{}\u200b"])
def test_spaces_around_a_cell_are_no_part_of_it(imported, form):
    assert imported(["good,bad", *(form.format(*pair) for pair in PAIRS)]) == {"mine": set(PAIRS)}


@pytest.mark.parametrize("gap", ["NA", "#N/A", "nan", "NULL", "None", "-", "?", "0", "<NA>"])
def test_a_placeholder_is_no_half(imported, tmp_path, gap):
    lines = table([("Two owls hoot.", gap), *PAIRS, (gap, "Two owls hoots.")])
    assert imported(lines, header_rows=1) == {"mine": set(PAIRS)}
    assert manifest(tmp_path / "out", "build.json")["filtered"] == {
        "a half is a placeholder, such as NA": 2
    }


@pytest.mark.parametrize("labels", [("1", "0"), ("True", "False"), ("fine", "odd")])
def test_a_column_of_labels_holds_no_halves(imported, labels):
    rows = [row for pair in PAIRS for row in zip(pair, labels, strict=True)]
    with pytest.raises(sa.InputError, match=r"'verdict' holds .* no sentences"):
        imported(table(rows, "text,verdict"), good="text", bad="verdict")


def test_a_column_that_has_slipped_by_a_row_is_refused(imported):
    goods, bads = zip(*PAIRS, strict=True)
    with pytest.raises(sa.InputError, match="slipped by a row"):
        imported(table([*PAIRS * 100, *zip(goods, bads[1:], strict=False)]))


@pytest.mark.parametrize("step", [2, 3])
def test_halves_from_other_rows_are_refused_in_a_table_and_in_memory(imported, step):
    goods, bads = zip(*PAIRS, strict=True)
    mixed = list(zip(goods, bads[step:] + bads[:step], strict=True))
    rows = [*((*pair, "whole") for pair in PAIRS * 9), *((*pair, "mixed") for pair in mixed)]
    with pytest.raises(sa.InputError, match=r"slipped by a row|mixed: many halves"):
        imported(table(rows, "good,bad,task"))
    with pytest.raises(sa.InputError, match="in the wrong row"):
        pairs_of(rows_of(mixed))


@pytest.mark.parametrize("step", [1, -1, 2])
def test_a_slip_among_the_rows_of_a_template_is_refused(imported, step):
    places = ["hill", "lake", "road", "barn", "gate", "pond", "mill"]
    starts = [f"By the old {place} one {each}" for each in ANIMALS for place in places]
    pairs = [(f"{start}s all day long.", f"{start} all day long.") for start in starts]
    assert imported(table(pairs)) == {"mine": set(pairs)}
    goods, bads = zip(*pairs, strict=True)
    with pytest.raises(sa.InputError, match="slipped by a row"):
        imported(table(zip(goods, bads[step:] + bads[:step], strict=True)))


def test_a_doubled_space_on_one_side_is_no_part_of_a_pair(imported):
    assert imported(table((g, b.replace(" ", "  ", 1)) for g, b in PAIRS)) == {"mine": set(PAIRS)}


def test_a_column_that_was_sorted_alone_is_refused_unless_it_is_meant(imported):
    goods = [f"{text} {text[::-1]}" for text in SENTENCES[:12]]
    bads = sorted((good.replace(" ", "s ", 1) for good in goods), key=lambda text: text[::-1])
    mixed = list(zip(goods, bads, strict=True))
    lines = ["good\tbad", *map("\t".join, mixed)]
    with pytest.raises(sa.InputError, match=r"in the wrong row.*--verbatim"):
        imported(lines, "mine.tsv")
    assert imported(lines, "mine.tsv", verbatim=True) == {"mine": set(mixed)}


def test_unlike_halves_and_sentences_in_both_roles_need_no_option(imported):
    goods = [good for good, _ in PAIRS]
    crossed = list(zip(goods, goods[3:] + goods[:3], strict=True))
    assert imported(table(crossed)) == {"mine": set(crossed)}


def test_a_crossed_design_needs_no_option(imported):
    assert imported(table(CROSSED)) == {"mine": set(CROSSED)}
    assert pairs_of(rows_of(CROSSED)) == sorted(CROSSED)


def test_a_design_that_looks_slipped_is_kept_if_it_is_meant(imported):
    contexts, targets = zip(*(good.rsplit(" ", 1) for good, _ in CROSSED), strict=True)
    rotated = [
        (f"{contexts[n - 1]} {targets[n - 1]}", f"{contexts[n]} {targets[n - 1]}") for n in range(8)
    ]
    with pytest.raises(sa.InputError, match=r"slipped.*--verbatim"):
        imported(table(rotated))
    assert imported(table(rotated), verbatim=True) == {"mine": set(rotated)}


@pytest.mark.parametrize(
    "pairs",
    [
        [(f"{n}.1.2021", f"1.{n}.2021") for n in range(13, 20)],
        [(f"{'( ' * n}[ ]{' )' * n}", f"{'( ' * n}[ ) ]{' )' * (n - 1)}") for n in range(1, 6)],
        [(f"It rose by {n}%.", f"It rose by %{n}.") for n in range(6)],
        [(good, bad) for good in ("went", "was", "ate") for bad in ("goed", "beed", "eated")],
    ],
)
def test_pairs_of_numbers_brackets_and_words_are_kept(imported, pairs):
    assert imported(table(pairs), header_rows=1) == {"mine": set(pairs)}


@pytest.mark.parametrize("row", [("-----", "---"), ("120", "118"), ("0.93", "0.12")])
def test_a_ruler_or_a_row_of_totals_among_sentences_is_no_pair(imported, row):
    assert imported(table([*PAIRS, row])) == {"mine": set(PAIRS)}
    assert pairs_of(rows_of([*PAIRS, row])) == sorted(PAIRS)


def test_a_total_and_a_repeated_header_are_no_pairs(imported):
    lines = table([*PAIRS[:3], ("Good", "Bad"), *PAIRS[3:], ("Total", "6")])
    assert imported(lines) == {"mine": set(PAIRS)}


def test_a_curly_apostrophe_on_one_side_is_refused_and_can_be_made_plain(imported):
    plain = [(f"It's {good}", f"It's {bad}") for good, bad in PAIRS]
    marked = [(good, bad.replace("'", "’")) for good, bad in plain]
    with pytest.raises(sa.InputError, match="only one half"):
        imported(table(marked))
    assert imported(table(marked), strip_marks=True) == {"mine": set(plain)}


def test_merged_cells_make_no_task_of_their_own(imported):
    tasks = ["a", "", "", "b", "", ""]
    with pytest.raises(sa.InputError, match=r"row 2: 'task' names no task.*merged cells"):
        imported(table([(*p, t) for p, t in zip(PAIRS, tasks, strict=True)], "good,bad,task"))


@pytest.mark.parametrize("header", ["task", "Task", "phenomenon"])
def test_tasks_are_kept_when_the_halves_are_named(imported, header):
    rows = [(*pair, "ab"[number // 3]) for number, pair in enumerate(PAIRS)]
    found = imported(table(rows, f"right,wrong,{header}"), good="right", bad="wrong")
    assert found == {"a": set(PAIRS[:3]), "b": set(PAIRS[3:])}


@pytest.mark.parametrize("reversed_pairs", [range(6), [0], [3], [5]])
def test_a_false_sentence_above_its_true_one_is_refused(imported, reversed_pairs):
    lines = []
    for number, (good, bad) in enumerate(PAIRS):
        lines += [f"True\t{good}", f"False\t{bad}"][:: -1 if number in reversed_pairs else 1]
    with pytest.raises(sa.InputError, match="with the True one first"):
        imported(lines, "mine.txt")


def test_a_task_is_not_named_as_a_windows_device(imported):
    rows = [
        (*p, t) for p, t in zip(PAIRS, ["aux", "CON", "nul.1", "lpt1", "auxiliary"], strict=False)
    ]
    assert imported(table(rows, "good,bad,task")).keys() == {
        "aux_",
        "CON_",
        "nul__1",
        "lpt1_",
        "auxiliary",
    }


@pytest.mark.parametrize("first", ["very", "so"])
def test_a_long_run_of_one_word_is_not_diffed_word_against_word(monkeypatch, first):
    matcher, sizes = words.SequenceMatcher, []

    def counting(*arguments, **options):
        made = matcher(*arguments, **options)
        sizes.append(sum(len(made.b2j.get(word, ())) for word in made.a))
        return made

    monkeypatch.setattr(words, "SequenceMatcher", counting)
    good, bad = "very " * 900 + "good", f"{first} " + "very " * 899 + "goods"
    assert words.differing_spans(good, bad)[1][-1][1] == len(bad) and sum(sizes) < 10_000


def rows_of(pairs, column="acceptable", **more):
    columns = {"sentence": [half for pair in pairs for half in pair], column: [1, 0] * len(pairs)}
    ids = {"pair_id": [n // 2 for n in range(2 * len(pairs))]}
    return datasets.Dataset.from_dict(columns | ids | more)


def pairs_of(data, splits=()):
    ((_, (rows,)),) = load_test_sets([data], [], splits)
    return sorted(tuple(rows.sentences[list(pair)]) for pair in rows.row_pairs())


def test_a_bare_label_is_refused_until_its_meaning_is_said():
    bare = rows_of(PAIRS, "label")
    for data in (bare, bare.class_encode_column("label")):
        with pytest.raises(sa.InputError, match=r'rename_column."label", "acceptable"'):
            pairs_of(data)
    with pytest.raises(sa.InputError, match="rename_column"):
        load_datasets(bare, None)
    named = bare.cast_column("label", datasets.ClassLabel(names=["unacceptable", "acceptable"]))
    assert pairs_of(bare.rename_column("label", "acceptable")) == pairs_of(named) == sorted(PAIRS)


def test_our_own_rows_need_no_names_for_their_labels(dataset):
    rows = datasets.load_dataset(str(dataset), "verb_ob", split="test")
    assert pairs_of(datasets.Dataset.from_pandas(rows.to_pandas())) == pairs_of(rows)


def test_a_sentence_with_two_other_halves_makes_two_pairs():
    texts = {"sentence": ["It is.", "It are.", "It am.", "We go.", "We goes."]}
    data = datasets.Dataset.from_dict(texts | {"perturbed": [0, 1, 1, 0, 1]})
    assert pairs_of(data.add_column("pair_id", list("aaabb"))) == [
        ("It is.", "It am."),
        ("It is.", "It are."),
        ("We go.", "We goes."),
    ]
    with pytest.raises(sa.InputError, match="has 2 normal and 3 perturbed sentences"):
        pairs_of(data.add_column("pair_id", list("aaaaa")))


def test_halves_without_ids_are_not_matched_by_a_guess():
    texts = ["Owls hoot.", "Cats hoot.", "Dogs bark.", "Owl hoot.", "Cat hoot.", "Dog bark."]
    data = datasets.Dataset.from_dict({"sentence": texts, "perturbed": [0, 0, 0, 1, 1, 1]})
    with pytest.raises(sa.InputError, match="has no pair_id"):
        pairs_of(data)
    assert pairs_of(data.select([0, 3, 1, 4, 2, 5])) == sorted(zip(texts, texts[3:], strict=False))


@pytest.mark.parametrize("order", [range(16), [*range(0, 16, 2), *range(1, 16, 2)]])
def test_words_do_not_pair_sentences_against_the_order_of_the_rows(order, notes):
    data = rows_of(CROSSED).remove_columns("pair_id").select(order)
    with pytest.raises(sa.InputError, match="has no pair_id, and the words of 16 sentences"):
        pairs_of(data)
    (trained_on,) = load_datasets(data, None).configs.values()
    assert len(trained_on) == 16 and not list(trained_on.row_pairs())
    assert "count as unpaired" in notes[0]


def test_alternating_labels_are_an_order_even_if_the_contexts_repeat():
    contexts = ["Snow lay on every roof.", "We lit another candle."]
    pairs = [
        (f"{contexts[n % 2]} {good}", f"{contexts[1 - n % 2]} {good}")
        for n, good in enumerate(
            f"{each.split()[0]} {verb}" for each in ANIMALS[:3] for verb in "ab"
        )
    ]
    with pytest.raises(sa.InputError, match="the order of the rows"):
        pairs_of(rows_of(pairs).remove_columns("pair_id"))


def test_shuffled_halves_without_ids_are_paired_by_their_words():
    data = rows_of(PAIRS).remove_columns("pair_id")
    assert all(pairs_of(data.shuffle(seed)) == sorted(PAIRS) for seed in range(10))


def test_a_star_in_a_dataset_is_refused():
    with pytest.raises(sa.InputError, match=r"judgment mark.*dataset\.map"):
        pairs_of(rows_of([(good, f"*{bad}") for good, bad in PAIRS]))


@pytest.mark.parametrize("typed", ["\u00a0", "  ", " e\u0301 "])
def test_odd_typing_on_one_side_of_a_dataset_is_refused(typed):
    with pytest.raises(sa.InputError, match="way of typing that only one half has"):
        pairs_of(rows_of([(good, bad.replace(" ", typed, 1)) for good, bad in PAIRS]))


def test_a_placeholder_in_a_dataset_is_left_out_and_counted(notes):
    assert pairs_of(rows_of([("It is.", "NA"), *PAIRS, ("-", "It are.")])) == sorted(PAIRS)
    assert "left out 2 of 8 pairs" in notes[0]


def test_a_star_on_sentences_without_pairs_is_refused():
    texts = [f"*{text[::-1]}" if n % 2 else text for n, text in enumerate(SENTENCES[:20])]
    data = datasets.Dataset.from_dict({"sentence": texts, "perturbed": [0, 1] * 10})
    with pytest.raises(sa.InputError, match="100% of its perturbed sentences have a judgment"):
        load_datasets(data, None)


def test_a_few_uneven_endings_in_a_dataset_are_counted(notes):
    assert len(pairs_of(rows_of([*PAIRS, ("It is.", "It are")]))) == 7
    assert "1 of its 7 pairs have halves that start or end with different" in notes[0]


def test_a_configs_name_holds_no_more_of_a_path_than_it_needs():
    assert distinct_labels(["pairs", "/home/ann/study/pairs"]) == ["pairs", "study"]
    assert distinct_labels(["/x/de/a", "en/a", "en/b"]) == ["de_a", "en_a", "en_b"]


def test_stars_that_an_earlier_release_imported_are_named(imported, tmp_path, notes):
    imported(table([(good, f"*{bad}") for good, bad in PAIRS]), verbatim=True)
    earlier = manifest(tmp_path / "out", "build.json") | {"notes": []}
    del earlier["verbatim"]
    (tmp_path / "out/build.json").write_text(json.dumps(earlier))
    assert len(pairs_of(tmp_path / "out")) == 6 and "a judgment mark" in notes[-1]


def test_a_dataset_stays_the_split_that_it_was(dataset):
    splits = datasets.load_dataset(str(dataset), "verb_ob")
    assert pairs_of(splits["test"], ["test"]) == pairs_of(splits, ["test"])
    with pytest.raises(sa.InputError, match="no pairs in the split test"):
        pairs_of(splits["train"], ["test"])


def test_a_dataset_that_was_never_split_is_any_split():
    assert (
        pairs_of(rows_of(PAIRS), ["train"]) == pairs_of(rows_of(PAIRS), ["test"]) == sorted(PAIRS)
    )


def test_rows_that_repeat_under_one_id_are_counted(notes):
    assert pairs_of(datasets.concatenate_datasets([rows_of(PAIRS)] * 2)) == sorted(PAIRS)
    assert "12 rows repeat" in notes[0]


def test_a_capital_is_evened_out_behind_a_quote(imported):
    marked = [(f"'{good}'", f"'{bad.lower()}'") for good, bad in PAIRS]
    assert imported(table(marked), strip_marks=True) == {
        "mine": {(f"'{g}'", f"'{b}'") for g, b in PAIRS}
    }
