"""What the command line writes for other programs."""

import json


def test_a_nul_does_not_hide_the_rest_of_a_patch(anyone):
    # Git looks only at the start of a file to tell whether it is text.
    repo = anyone.repo({"long.txt": "line\n" * 2000})
    anyone.sh(r"printf 'a\0b\n' >> long.txt; echo later > new.txt", cwd=repo)
    patch = json.loads(anyone.postern("diff", "--json").stdout)["patch"]
    assert ("+a\ufffdb\n" in patch, patch.endswith("+later\n")) == (True, True)


def test_a_report_to_a_stream_leaves_what_is_there(anyone):
    log = anyone.write(anyone.home / "log", "before\n")
    anyone.call("sh", "-c", "postern run --no-repo --report /dev/stdout -- echo ran >> log")
    assert log.read_text().startswith("before\nran\n{")


def test_a_report_to_a_directory_is_refused_before_the_run(anyone):
    result = anyone.postern("run", "--no-repo", "--report=.", "--", "echo", "ran", expect=125)
    assert (result.stdout, "is a directory" in result.stderr) == ("", True)
