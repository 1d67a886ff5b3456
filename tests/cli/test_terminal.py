import pandas as pd

BELL = "\x1b]0;title\x07"


def test_control_characters_of_a_file_are_shown_escaped(cli):
    table = pd.DataFrame({f"ward{BELL}": [f"north{BELL}", "south"] * 50, "ill": ["yes", "no"] * 50})
    table.to_csv("data.csv", index=False)
    learned = cli("learn", "data.csv", "--target", "ill=yes")
    refused = cli("learn", "data.csv", "--target", "absent", status=1)
    for text in (learned.stdout, learned.stderr, refused.stderr):
        assert not {"\x1b", "\x07"} & {*text}
        assert "title" in text


def test_a_second_long_table_is_refused(cli):
    assert (
        "Give --long once"
        in cli("learn", "a.csv", "--long", "b.csv", "--long", "c.csv", status=2).stderr
    )


def test_a_setting_of_another_method_is_pointed_out(cli):
    pd.DataFrame({"age": range(100), "ill": ["yes", "no"] * 50}).to_csv("data.csv", index=False)
    notes = cli("learn", "data.csv", "--target", "ill=yes", "--linear").stderr
    assert "--linear has no effect" in notes
    assert "Numbers: age." in notes


def test_source_and_sources_each_point_to_the_other(cli):
    pd.DataFrame({"age": range(100), "ill": ["yes", "no"] * 50}).to_csv("data.csv", index=False)
    learn = ["learn", "data.csv", "--target", "ill=yes"]
    assert "use --sources" in " ".join(cli(*learn, "--source", "CCS", status=2).stderr.split())
    assert "use --source." in cli(*learn, "--sources", "forest", status=1).stderr
